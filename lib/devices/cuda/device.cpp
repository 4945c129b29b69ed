#include "devices/cuda/device.h"

#include "binary/cuda_target.h"
#include "binary/language.h"
#include "devices/common/kernel_library.h"
#include "devices/cuda/executor.h"
#include "devices/cuda/graph.h"
#include "devices/cuda/image.h"
#include "devices/cuda/memory.h"
#include "devices/cuda/program.h"
#include "devices/cuda/queue.h"
#include "support/log.h"

#include <CL/cl_ext.h>

namespace weft::cuda {
namespace {

/// A kernel's parameters have 4 KiB, of which the launch takes some, and alignment may take more.
constexpr size_t maxArgumentBytes = 2048;

/// cl_nv_device_attribute_query. NVIDIA's OpenCL also answers the last four, which have no name in the headers.
std::map<cl_device_info, std::string> vendorQueries(const Gpu &gpu) {
  using enum DeviceAttribute;
  std::map<cl_device_info, std::string> answers;
  for (auto [query, attribute] : {std::pair{CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, CapabilityMajor},
                                  {CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV, CapabilityMinor},
                                  {CL_DEVICE_REGISTERS_PER_BLOCK_NV, RegistersInBlock},
                                  {CL_DEVICE_WARP_SIZE_NV, WarpSize},
                                  {CL_DEVICE_GPU_OVERLAP_NV, OverlapsCopies},
                                  {CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV, HasWatchdog},
                                  {CL_DEVICE_INTEGRATED_MEMORY_NV, IsIntegrated},
                                  {0x4007, CopyEngines},
                                  {0x4008, PciBus},
                                  {0x4009, PciDevice},
                                  {0x400A, PciDomain}}) {
    const cl_uint value = gpu.attribute(attribute);
    answers[query].assign(reinterpret_cast<const char *>(&value), sizeof value);
  }
  return answers;
}

driver::Capabilities describe(const Gpu &gpu, const CudaTarget &target) {
  std::array<char, 256> name{};
  const size_t memoryBytes = gpu.memoryBytes();
  check(api().deviceGetName(name.data(), name.size() - 1, gpu.device()), "inspect the GPU");
  auto number = [&](DeviceAttribute attribute) { return static_cast<cl_uint>(gpu.attribute(attribute)); };
  // Each `local` argument is aligned, which takes a little more than the sizes that are checked.
  constexpr uint64_t paddingBytes = 16 * abi::alignment;
  driver::Capabilities capabilities{
      .type = CL_DEVICE_TYPE_GPU,
      .name = name.data(),
      .vendor = "NVIDIA Corporation",
      .vendorId = 0x10DE,
      .vendorQueries = vendorQueries(gpu),
      .computeUnits = number(DeviceAttribute::Multiprocessors),
      .megahertz = number(DeviceAttribute::KiloHertz) / 1000,
      .vectors = {8},
      // Without this, the host could not touch managed memory while any kernel runs.
      .sharedVirtualMemory = number(DeviceAttribute::ConcurrentManagedAccess) ? CL_DEVICE_SVM_COARSE_GRAIN_BUFFER : 0U,
      .globalBytes = memoryBytes,
      .maxAllocationBytes = memoryBytes / 2,
      .cacheBytes = number(DeviceAttribute::CacheBytes),
      .cacheLineBytes = 128,
      .localBytes = number(DeviceAttribute::MaxOptInSharedBytes) - abi::maxReservedSharedBytes - paddingBytes,
      .localMemoryType = CL_LOCAL,
      .maxConstantBytes = 4 << 20,
      .maxConstantArguments = 64,
      .maxArgumentBytes = maxArgumentBytes,
      .printBytes = 1 << 20,
      .maxVariableBytes = 64 << 20,
      .maxGroupSize = abi::maxBlockSize,
      .maxGroupExtent = {abi::maxBlockSize, abi::maxBlockSize, maxBlockDepth},
      .preferredGroupMultiple = abi::warpSize,
      .nonUniformGroups = true,
      .nativeKernels = true,
      .maxSubGroups = abi::maxBlockSize / abi::warpSize,
      .subGroupSizes = {abi::warpSize}};
  driver::describeKernelLibrary(capabilities);
  check(api().deviceGetUuid(&capabilities.uuid, gpu.device()), "inspect the GPU");
  // A GPU is the first function of its device.
  capabilities.setPciAddress(
      {number(DeviceAttribute::PciDomain), number(DeviceAttribute::PciBus), number(DeviceAttribute::PciDevice), 0});
  for (const char *name : {"cl_khr_device_uuid", "cl_khr_suggested_local_work_size", "cl_nv_device_attribute_query"})
    capabilities.extensions.push_back({name, CL_MAKE_VERSION(1, 0, 0)});
  for (const char *name : cudaLanguageExtensions) capabilities.extensions.push_back({name, CL_MAKE_VERSION(1, 0, 0)});
  capabilities.extensions.push_back({driver::halfTensorCores, CL_MAKE_VERSION(0, 1, 0)});
  if (target.architecture >= 80)
    for (const char *name : {driver::bfloatTensorCores, driver::tf32TensorCores})
      capabilities.extensions.push_back({name, CL_MAKE_VERSION(0, 1, 0)});
  if (number(DeviceAttribute::CapabilityMajor) == 9 && target.architecture == 90)
    capabilities.extensions.push_back({driver::warpgroupTensorCores, CL_MAKE_VERSION(0, 1, 0)});
  return capabilities;
}

CudaTarget chooseTarget(const Gpu &gpu, int driverVersion) {
  int major = gpu.attribute(DeviceAttribute::CapabilityMajor), minor = gpu.attribute(DeviceAttribute::CapabilityMinor);
  std::optional<CudaTarget> target = cudaTargetFor(major * 10 + minor, driverVersion);
  require(target.has_value(), CL_DEVICE_NOT_FOUND,
          "it has compute capability {}.{} and a driver for CUDA {}.{}, and Weft needs 7.0 and CUDA 12.0", major, minor,
          driverVersion / 1000, driverVersion % 1000 / 10);
  require(gpu.attribute(DeviceAttribute::UnifiedAddressing), CL_DEVICE_NOT_FOUND, "it has no unified addressing");
  return *target;
}

class Device final : public driver::Device,
                     public driver::Sharing,
                     public driver::Pinning,
                     public driver::Planning,
                     public driver::Peering {
public:
  Device(int device, int driverVersion)
      : gpu_(device), target_(chooseTarget(gpu_, driverVersion)), capabilities_(describe(gpu_, target_)) {}

  const driver::Capabilities &capabilities() const override { return capabilities_; }

  std::unique_ptr<driver::Memory> allocate(size_t size) override { return gpu_.memory().allocate(size); }
  std::unique_ptr<driver::Memory> allocateShared(size_t size) override { return allocateManaged(gpu_, size); }
  const void *domain() const override { return &api(); }

  std::unique_ptr<driver::Memory> allocatePinned(size_t size) override {
    try {
      return cuda::allocatePinned(gpu_, size);
    } catch (const Error &error) {
      log(fmt::format("a buffer's transfers will be staged: {}", error.what()));
      return nullptr;
    }
  }

  std::unique_ptr<driver::Image> createImage(const driver::Endpoint &pixels,
                                             const driver::ImageLayout &layout) override {
    return std::make_unique<Image>(gpu_, pixels.addressed().start, layout);
  }

  Ref<driver::Program> load(std::shared_ptr<const Module> module, std::span<const StoredCode> stored) override {
    return makeRef<Program>(*this, gpu_, std::move(module), stored, target_);
  }

  std::unique_ptr<driver::Stream> createStream() override {
    return driver::createGpuStream(createQueue(gpu_), schedule_);
  }

  std::unique_ptr<driver::Graph> plan(std::span<const driver::Node> nodes, const driver::Graph *previous) override {
    if (std::ranges::any_of(nodes, [](const driver::Node &node) { return Executor::needsHost(*node.command); }))
      return nullptr;
    return std::make_unique<Graph>(gpu_, nodes, static_cast<const Graph *>(previous));
  }

  void meet(driver::Device &other) override {
    try {
      if (auto *peer = dynamic_cast<Device *>(&other)) peer->gpu_.memory().openTo(gpu_);
    } catch (const Error &error) {
      log(fmt::format("copies between two GPUs will pass through the host: {}", error.what()));
    }
  }

  bool reaches(const driver::Device &other) const override {
    const auto *peer = dynamic_cast<const Device *>(&other);
    return peer && peer->gpu_.memory().isOpenTo(gpu_);
  }

private:
  Gpu gpu_;
  const CudaTarget target_;
  const driver::Capabilities capabilities_;
  driver::Schedule schedule_;
};

} // namespace

void discover(driver::Devices &found) {
  int count = 0, driverVersion = 0;
  try {
    check(api().init(0), "start NVIDIA's driver");
    check(api().driverGetVersion(&driverVersion), "get the version of NVIDIA's driver");
    check(api().deviceGetCount(&count), "count the GPUs");
  } catch (const Error &error) {
    log(fmt::format("there is no CUDA device: {}", error.what()));
  }
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    try {
      int device = 0;
      check(api().deviceGet(&device, ordinal), "find the GPU");
      found.push_back(std::make_unique<Device>(device, driverVersion));
    } catch (const Error &error) {
      log(fmt::format("CUDA device {} is left out: {}", ordinal, error.what()));
    }
  }
}

} // namespace weft::cuda
