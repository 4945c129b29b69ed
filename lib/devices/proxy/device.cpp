#include "devices/proxy/device.h"

#include "devices/proxy/describe.h"
#include "devices/proxy/image.h"
#include "devices/proxy/program.h"
#include "devices/proxy/queue.h"

namespace weft::proxy {
namespace {

class Device final : public driver::Device, public driver::Addressing, public driver::Sharing {
public:
  explicit Device(Vendor &vendor) : vendor_(vendor), capabilities_(describe(vendor)) {}

  const driver::Capabilities &capabilities() const override { return capabilities_; }

  std::unique_ptr<driver::Memory> allocate(size_t size) override { return std::make_unique<Memory>(vendor_, size); }

  std::unique_ptr<driver::Image> createImage(const driver::Endpoint &pixels,
                                             const driver::ImageLayout &layout) override {
    return std::make_unique<Image>(vendor_, capabilities_, pixels, layout);
  }

  Ref<driver::Program> load(std::shared_ptr<const Module> module, std::span<const StoredCode>) override {
    return makeRef<Program>(vendor_, capabilities_, std::move(module));
  }

  std::unique_ptr<driver::Stream> createStream() override {
    return driver::createGpuStream(createQueue(vendor_), schedule_);
  }

  std::unique_ptr<driver::Memory> allocateAddressed(size_t size) override {
    return proxy::allocateShared(vendor_, size, 0);
  }

  std::unique_ptr<driver::Memory> allocateShared(size_t size) override {
    const bool hasAtomics = capabilities_.sharedVirtualMemory & CL_DEVICE_SVM_ATOMICS;
    return proxy::allocateShared(vendor_, size, CL_MEM_SVM_FINE_GRAIN_BUFFER | (hasAtomics ? CL_MEM_SVM_ATOMICS : 0));
  }

  const void *domain() const override { return &vendor_; }

private:
  Vendor &vendor_;
  const driver::Capabilities capabilities_;
  driver::Schedule schedule_;
};

} // namespace

std::unique_ptr<driver::Device> createDevice(cl_device_id device) {
  // A device that is named twice must still be in one context.
  static auto &vendors = *new std::map<cl_device_id, Vendor>;
  return std::make_unique<Device>(vendors.try_emplace(device, device).first->second);
}

} // namespace weft::proxy
