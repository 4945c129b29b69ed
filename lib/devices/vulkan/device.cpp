#include "devices/vulkan/device.h"

#include "devices/common/kernel_library.h"
#include "devices/vulkan/program.h"
#include "devices/vulkan/queue.h"
#include "support/log.h"
#include "support/settings.h"

#include <filesystem>

namespace weft::vulkan {
namespace {

class Image final : public driver::Image {
public:
  Image(const Gpu &gpu, uint64_t pixels, const driver::ImageLayout &layout)
      : description_(gpu.allocator, Memory::Place::Upload, sizeof(abi::Image)) {
    // A shader repeats the bit below the format's tag.
    constexpr unsigned spare = 64 - abi::imageTagShift;
    const uint64_t shifted = description_.address() << spare;
    require(static_cast<uint64_t>(static_cast<int64_t>(shifted) >> spare) == description_.address(),
            CL_OUT_OF_RESOURCES, "the GPU's addresses are too wide for images");
    argument_ = driver::imageArgument(shifted >> spare, layout);
    new (description_.host()) abi::Image(driver::describeImage(pixels, layout));
  }

  uint64_t argument() const override { return argument_; }

private:
  const Memory description_;
  uint64_t argument_;
};

class Device final : public driver::Device, public driver::Planning {
public:
  explicit Device(const Adapter &adapter) : adapter_(adapter), capabilities_(adapter.capabilities()) {}

  const driver::Capabilities &capabilities() const override { return capabilities_; }

  std::unique_ptr<driver::Memory> allocate(size_t size) override {
    return std::make_unique<Memory>(opened().gpu.allocator, Memory::Place::Device, size);
  }

  std::unique_ptr<driver::Image> createImage(const driver::Endpoint &pixels,
                                             const driver::ImageLayout &layout) override {
    return std::make_unique<Image>(opened().gpu, pixels.addressed().start, layout);
  }

  Ref<driver::Program> load(std::shared_ptr<const Module> module, std::span<const StoredCode> stored) override {
    return makeRef<Program>(*this, opened().gpu, opened().timeline, std::move(module), stored);
  }

  std::unique_ptr<driver::Stream> createStream() override {
    return driver::createGpuStream(createQueue(opened().gpu, opened().timeline), schedule_);
  }

  std::unique_ptr<driver::Graph> plan(std::span<const driver::Node> nodes, const driver::Graph *) override {
    if (std::ranges::any_of(nodes, [](const driver::Node &node) { return involvesHost(*node.command); }))
      return nullptr;
    return std::make_unique<Graph>(opened().gpu, nodes);
  }

private:
  struct Opened {
    explicit Opened(const Adapter &adapter) : gpu(adapter), timeline(gpu) {}
    Gpu gpu;
    Timeline timeline;
  };

  /// Only at its first use, since that may wake the GPU.
  Opened &opened() {
    std::lock_guard lock(mutex_);
    return opened_ ? *opened_ : opened_.emplace(adapter_);
  }

  const Adapter adapter_;
  const driver::Capabilities capabilities_;
  std::mutex mutex_;
  std::optional<Opened> opened_;
  driver::Schedule schedule_;
};

/// Starting Vulkan loads each of its drivers into the process, and Mesa's bring LLVM. That is wasted on a machine with
/// no GPU, or with only NVIDIA's, which the CUDA driver shows.
bool hasGpuWithoutCuda() {
  namespace fs = std::filesystem;
  std::error_code error;
  for (const fs::directory_entry &node : fs::directory_iterator("/sys/class/drm", error))
    if (const fs::path name = node.path().filename();
        name.string().starts_with("renderD") && fs::exists("/dev/dri" / name, error) &&
        fs::read_symlink(node.path() / "device/driver", error).filename() != "nvidia")
      return true;
  return false;
}

} // namespace

void discover(driver::Devices &found) {
  try {
    const bool isAskedFor = isSet(Setting::Devices);
    require(isAskedFor || hasGpuWithoutCuda(), CL_DEVICE_NOT_FOUND,
            "/dev/dri has no GPU for it, and WEFT_DEVICES does not ask for it");
    static const std::vector<Adapter> adapters = findAdapters();
    for (const Adapter &adapter : adapters)
      if (isAskedFor || !adapter.isSoftware()) found.push_back(std::make_unique<Device>(adapter));
  } catch (const std::exception &error) {
    log(fmt::format("there is no Vulkan device: {}", error.what()));
  }
}

void dropDuplicates(driver::Devices &found) {
  auto isOwn = [](const auto &device) { return dynamic_cast<const Device *>(device.get()) != nullptr; };
  std::set<decltype(driver::Capabilities::uuid)> others;
  for (const auto &device : found)
    if (!isOwn(device)) others.insert(device->capabilities().uuid);
  std::erase_if(found, [&](const auto &device) {
    if (!isOwn(device) || !others.contains(device->capabilities().uuid)) return false;
    log(fmt::format("a Vulkan device is left out: another driver shows {}", device->capabilities().name));
    return true;
  });
}

} // namespace weft::vulkan
