#include "devices/level0/device.h"

#include "devices/level0/image.h"
#include "devices/level0/memory.h"
#include "devices/level0/program.h"
#include "support/log.h"

namespace weft::level0 {
namespace {

class Device final : public driver::Device, public driver::Sharing, public driver::Planning {
public:
  explicit Device(Gpu gpu) : gpu_(std::move(gpu)), capabilities_(gpu_.capabilities()), events_(gpu_) {}

  const driver::Capabilities &capabilities() const override { return capabilities_; }

  std::unique_ptr<driver::Memory> allocate(size_t size) override {
    return std::make_unique<Memory>(gpu_, Memory::Place::Device, size);
  }

  std::unique_ptr<driver::Memory> allocateShared(size_t size) override {
    return std::make_unique<Memory>(gpu_, Memory::Place::Shared, size);
  }
  const void *domain() const override { return gpu_.context; }

  std::unique_ptr<driver::Image> createImage(const driver::Endpoint &pixels,
                                             const driver::ImageLayout &layout) override {
    return std::make_unique<Image>(gpu_, pixels.addressed().start, layout);
  }

  Ref<driver::Program> load(std::shared_ptr<const Module> module, std::span<const StoredCode> stored) override {
    return makeRef<Program>(*this, gpu_, events_, std::move(module), stored);
  }

  std::unique_ptr<driver::Stream> createStream() override {
    return driver::createGpuStream(std::make_unique<Queue>(gpu_, events_), schedule_);
  }

  std::unique_ptr<driver::Graph> plan(std::span<const driver::Node> nodes, const driver::Graph *) override {
    if (std::ranges::any_of(nodes, [](const driver::Node &node) { return involvesHost(*node.command); }))
      return nullptr;
    return std::make_unique<Graph>(gpu_, nodes);
  }

private:
  const Gpu gpu_;
  const driver::Capabilities capabilities_;
  EventPools events_;
  driver::Schedule schedule_;
};

std::vector<Gpu> findGpus() {
  std::vector<Gpu> gpus;
  check(api().zeInit(ZE_INIT_FLAG_GPU_ONLY), "start Level Zero");
  for (ze_driver_handle_t driver : enumerate("list the drivers", ze_driver_handle_t(), api().zeDriverGet)) {
    ze_context_desc_t description{ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    ze_context_handle_t context = nullptr;
    check(api().zeContextCreate(driver, &description, &context), "create a context");
    for (ze_device_handle_t device : enumerate("list the GPUs", ze_device_handle_t(), api().zeDeviceGet, driver)) {
      try {
        gpus.emplace_back(driver, context, device);
      } catch (const Error &error) {
        log(fmt::format("a Level Zero device is left out: {}", error.what()));
      }
    }
  }
  require(!gpus.empty(), CL_DEVICE_NOT_FOUND, "no driver has a GPU that Weft can use");
  return gpus;
}

} // namespace

void discover(driver::Devices &found) {
  try {
    // A GPU that is named twice must still be in one context.
    static const std::vector<Gpu> gpus = findGpus();
    for (const Gpu &gpu : gpus) found.push_back(std::make_unique<Device>(gpu));
  } catch (const Error &error) {
    log(fmt::format("there is no Level Zero device: {}", error.what()));
  }
}

} // namespace weft::level0
