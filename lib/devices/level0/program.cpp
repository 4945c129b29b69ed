#include "devices/level0/program.h"

#include "devices/common/grids.h"
#include "devices/common/local_size.h"

namespace weft::level0 {
namespace {

constexpr uint32_t largestChosenGroup = 256;

} // namespace

Program::Program(const Gpu &gpu, EventPools &events, std::shared_ptr<const Module> module,
                 std::span<const StoredCode> stored)
    : gpu_(gpu), events_(events), code_(std::move(module), stored, gpu.target()),
      versions_(code_.module().kernels.size()) {
  std::span sizes(gpu.compute.subGroupSizes, gpu.compute.numSubGroupSizes);
  for (const KernelInfo &kernel : code_.module().kernels)
    require(!kernel.requiredSubGroupSize || std::ranges::count(sizes, kernel.requiredSubGroupSize),
            CL_BUILD_PROGRAM_FAILURE, "kernel '{}' requires sub-groups of {}, which the device does not have",
            kernel.name, kernel.requiredSubGroupSize);
}

driver::KernelShape Program::shape(size_t kernel) const {
  uint32_t required = code_.module().kernels[kernel].requiredSubGroupSize;
  return {.subGroupSize = required ? required : gpu_.target().subGroupSize};
}

std::string Program::log() const {
  std::lock_guard lock(mutex_);
  return code_.log() + log_;
}

const driver::Code &Program::prepare(size_t kernel, driver::Launch &launch) {
  const KernelInfo &info = code_.module().kernels[kernel];
  const ze_device_compute_properties_t &limits = gpu_.compute;
  driver::Range &range = launch.range;
  if (range.local == Extent{})
    range.local = driver::uniformLocalSize(
        range.global,
        std::min({largestChosenGroup, limits.maxTotalGroupSize, limits.maxGroupSizeX, limits.maxGroupSizeY}),
        shape(kernel).subGroupSize, limits.maxGroupSizeZ);

  Specialization all = driver::specialize(info, launch, 0);
  Specialization used{.zeroOffset = all.zeroOffset && driver::isOneGrid(range, gpu_.maxGridSize()), .tags = all.tags};
  std::lock_guard lock(mutex_);
  if (code_.module().globalBytes && !globals_) initializeGlobals();
  auto &[loaded, budget] = versions_[kernel];
  budget.ration(used);
  if (auto found = loaded.find(used); found != loaded.end()) return found->second;
  return loaded
      .try_emplace(used, gpu_, info, code_.get(info.name, used).image, globals_ ? globals_->address() : 0, log_)
      .first->second;
}

void Program::initializeGlobals() {
  uint64_t size = code_.module().globalBytes;
  auto globals = std::make_unique<Memory>(gpu_, Memory::Place::Device, size);
  const KernelInfo info{.name = initializerKernel};
  Code initializer(gpu_, info, code_.get(info.name, {}).image, globals->address(), log_);
  Queue queue(gpu_, events_);
  queue.runWithHost(driver::Fill{.target = {driver::AddressSpace::Device, Region::linear(globals->address(), size)},
                                 .patternSize = 1});
  queue.runWithHost(driver::Launch{.code = &initializer, .range = {.local = {1, 1, 1}}});
  globals_ = std::move(globals);
}

} // namespace weft::level0
