#include "devices/cpu/device.h"

#include "binary/digest.h"
#include "binary/language.h"
#include "devices/common/kernel_library.h"
#include "devices/cpu/family.h"
#include "devices/cpu/graph.h"
#include "devices/cpu/machine.h"
#include "devices/cpu/pool.h"
#include "devices/cpu/program.h"
#include "devices/cpu/topology.h"
#include "support/fork.h"
#include "support/log.h"
#include "support/settings.h"

namespace weft::cpu {
namespace {

constexpr uint64_t maxThreads = 1024;

uint32_t chooseLanes(const std::string &target) {
  uint64_t width = number(Setting::CpuWidth);
  if (width == 1 || width == 4 || width == 8 || width == 16) return width;
  if (width) log(fmt::format("WEFT_CPU_WIDTH is {}, not 1, 4, 8 or 16; using the processor's width", width));
  return processor::vectorsOf(target).bytes / sizeof(float);
}

uint32_t chooseThreads(const Machine &machine) {
  uint64_t threads = number(Setting::CpuThreads);
  if (threads > maxThreads) log(fmt::format("WEFT_CPU_THREADS is {}; using the limit, {}", threads, maxThreads));
  return threads ? std::min(threads, maxThreads) : machine.threads;
}

bool choosesBfloatDot(const std::string &target, const processor::Model &model) {
  const std::string_view way = text(Setting::CpuBfloat16);
  if (way == "dot" || way == "widened") return way == "dot";
  if (way != "fastest") log(fmt::format("WEFT_CPU_BFLOAT16 is '{}', not dot, widened or fastest; using fastest", way));
  return processor::hasFastBfloatDot(target, model);
}

/// All but what depends on the number of threads.
driver::Capabilities describe(const Machine &machine, const CpuTarget &target, Buffers buffers) {
  constexpr cl_device_svm_capabilities everySharing = CL_DEVICE_SVM_COARSE_GRAIN_BUFFER |
                                                      CL_DEVICE_SVM_FINE_GRAIN_BUFFER |
                                                      CL_DEVICE_SVM_FINE_GRAIN_SYSTEM | CL_DEVICE_SVM_ATOMICS;
  using tuning::maxGroupSize;
  driver::Capabilities capabilities{.type = CL_DEVICE_TYPE_CPU,
                                    .name = machine.model.name,
                                    .vendor = machine.model.vendor,
                                    .vendorId = machine.model.vendorId,
                                    .megahertz = machine.model.megahertz,
                                    .vectors = processor::vectorsOf(target.name),
                                    .sharesHostMemory = buffers == Buffers::Shared,
                                    .sharedVirtualMemory = buffers == Buffers::Shared ? everySharing : 0,
                                    .globalBytes = machine.memoryBytes,
                                    .maxAllocationBytes = machine.memoryBytes / 2,
                                    .cacheBytes = machine.model.cacheBytes,
                                    .cacheLineBytes = machine.cacheLineBytes,
                                    .localBytes = tuning::localBytes,
                                    .maxConstantBytes = 4 << 20,
                                    .maxConstantArguments = 64,
                                    .maxArgumentBytes = 4096,
                                    .printBytes = 16 << 20,
                                    .maxVariableBytes = 64 << 20,
                                    .maxGroupSize = maxGroupSize,
                                    .maxGroupExtent = {maxGroupSize, maxGroupSize, maxGroupSize},
                                    .preferredGroupMultiple = target.lanes,
                                    .nonUniformGroups = true,
                                    .nativeKernels = true,
                                    .checksKernels = target.checks,
                                    .survivesFork = true,
                                    .maxSubGroups = maxGroupSize / std::min(target.lanes, subGroupSizes.front()),
                                    .subGroupSizes = {subGroupSizes.begin(), subGroupSizes.end()}};
  driver::describeKernelLibrary(capabilities);
  capabilities.uuid = uuidOf(machine.model.vendor + machine.model.name);
  for (const char *extension : {"cl_khr_device_uuid", "cl_khr_suggested_local_work_size", "cl_weft_assist"})
    capabilities.extensions.push_back({extension, CL_MAKE_VERSION(1, 0, 0)});
  if (choosesBfloatDot(target.name, machine.model))
    capabilities.extensions.push_back({bfloatDotExtension, CL_MAKE_VERSION(1, 0, 0)});
  return capabilities;
}

class Memory final : public driver::Memory {
public:
  explicit Memory(size_t size) : bytes_(size) {}
  uint64_t address() const override { return reinterpret_cast<uintptr_t>(bytes_.data()); }

private:
  HostMemory bytes_;
};

class Image final : public driver::Image {
public:
  Image(uint64_t pixels, const driver::ImageLayout &layout) {
    for (uint32_t level = 0; level < std::max(layout.levels, 1U); ++level)
      levels_.push_back(driver::describeImage(pixels + layout.levelOffset(level), layout.level(level)));
    levels_.front().levels = std::ssize(levels_);
    argument_ = driver::imageArgument(reinterpret_cast<uintptr_t>(levels_.data()), layout);
  }
  uint64_t argument() const override { return argument_; }

private:
  std::vector<abi::Image> levels_;
  uint64_t argument_;
};

class RunningPool {
public:
  explicit RunningPool(const Allotment &allotment) : pool_(makeRef<Pool>(allotment)) { pool_->start(); }
  RunningPool(const RunningPool &) = delete;
  ~RunningPool() { pool_->stop(); }

  Pool *operator->() const { return pool_.get(); }

private:
  const Ref<Pool> pool_;
};

class Stream final : public driver::Stream {
public:
  Stream(PerProcess<RunningPool> &pool, const Allotment &allotment) : pool_(pool), allotment_(allotment) {
    pool.get(allotment);
  }

  Ref<driver::Fence> submit(const driver::Command &command, std::span<driver::Fence *const> waits,
                            driver::Observer &observer) override {
    return pool_.get(allotment_)->submit(*this, command, waits, observer);
  }

  void flush() noexcept override {
    if (RunningPool *pool = pool_.find()) (*pool)->flush();
  }

private:
  PerProcess<RunningPool> &pool_;
  const Allotment &allotment_;
};

class Device final : public driver::Device, public driver::Planning, public driver::Partitioning {
public:
  Device(CpuTarget target, driver::Capabilities capabilities, const Allotment &allotment)
      : target_(std::move(target)), capabilities_(std::move(capabilities)), allotment_(allotment) {
    capabilities_.computeUnits = capabilities_.maxSubDevices = allotment.threads;
  }

  const driver::Capabilities &capabilities() const override { return capabilities_; }

  std::unique_ptr<driver::Memory> allocate(size_t size) override { return std::make_unique<Memory>(size); }

  std::unique_ptr<driver::Image> createImage(const driver::Endpoint &pixels,
                                             const driver::ImageLayout &layout) override {
    return std::make_unique<Image>(pixels.addressed().start, layout);
  }

  Ref<driver::Program> load(std::shared_ptr<const Module> module, std::span<const StoredCode> stored) override {
    return makeRef<Program>(*this, std::move(module), stored, target_);
  }

  std::unique_ptr<driver::Stream> createStream() override { return std::make_unique<Stream>(pool_, allotment_); }

  std::unique_ptr<driver::Graph> plan(std::span<const driver::Node> nodes, const driver::Graph *) override {
    // Each such launch needs stages of its own.
    if (std::ranges::any_of(nodes, [](const driver::Node &node) { return Family::isNeededBy(*node.command); }))
      return nullptr;
    return std::make_unique<Graph>(nodes);
  }

  driver::Devices divideByCounts(std::span<const uint32_t> counts) override {
    driver::Devices devices;
    for (uint32_t count : counts) devices.push_back(subDevice({count, allotment_.processors}));
    return devices;
  }

  driver::Devices divideByDomain(cl_device_affinity_domain domain) override {
    driver::Devices devices;
    for (const Allotment &part : machineTopology().divide(allotment_, domain)) devices.push_back(subDevice(part));
    if (devices.size() < 2) devices.clear();
    return devices;
  }

private:
  std::unique_ptr<Device> subDevice(const Allotment &part) const {
    return std::make_unique<Device>(target_, capabilities_, part);
  }

  const CpuTarget target_;
  driver::Capabilities capabilities_;
  const Allotment allotment_;
  PerProcess<RunningPool> pool_; ///< It starts with the first stream.
};

} // namespace

std::unique_ptr<driver::Device> createDevice(Buffers buffers) {
  Machine machine = inspectMachine();
  const std::string name = processor::targetName(text(Setting::CpuTarget));
  CpuTarget target{name, chooseLanes(name), isEnabled(Setting::Check)};
  return std::make_unique<Device>(target, describe(machine, target, buffers), Allotment{chooseThreads(machine)});
}

} // namespace weft::cpu
