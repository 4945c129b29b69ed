#include "devices/vulkan/program.h"

#include "devices/common/grids.h"
#include "devices/common/local_size.h"
#include "devices/vulkan/code.h"

namespace weft::vulkan {

const driver::Code &Program::prepare(size_t kernel, driver::Launch &launch) {
  const Adapter &adapter = gpu_.adapter;
  driver::Range &range = launch.range;
  // Every device takes 128 work-items in x or y.
  if (range.local == Extent{})
    range.local = driver::uniformLocalSize(range.global, 128, adapter.properties11.subgroupSize,
                                           adapter.limits().maxComputeWorkGroupSize[2]);
  const Specialization all = driver::specialize(infoOf(kernel), launch, 0);
  return codeFor(kernel,
                 {.zeroOffset = all.zeroOffset && driver::isOneGrid(range, adapter.maxGridSize()),
                  .smallIds = all.smallIds,
                  .tags = all.tags},
                 launch);
}

driver::KernelShape Program::shape(size_t kernel) const {
  return {.subGroupSize = gpu_.adapter.target().subGroupSize(infoOf(kernel).requiredSubGroupSize)};
}

std::unique_ptr<driver::Version> Program::load(const KernelInfo &kernel, const Specialization &specialization) {
  return std::make_unique<Code>(gpu_, kernel, store().get(kernel.name, specialization), globals().begin);
}

} // namespace weft::vulkan
