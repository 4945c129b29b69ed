#include "devices/vulkan/program.h"

#include "binary/compiler_pool.h"
#include "devices/common/grids.h"
#include "devices/common/local_size.h"
#include "devices/vulkan/code.h"
#include "support/thread.h"

#include <thread>

namespace weft::vulkan {
namespace {

/// That of most launches. Code for any image format is far longer than code for one, so this guesses a common one.
Specialization usualVersion(const KernelInfo &kernel) {
  Specialization usual{.zeroOffset = true, .smallIds = true};
  size_t count = 0;
  for (const ArgumentInfo &argument : kernel.arguments) {
    if (count == usual.tags.size()) break;
    if (argument.kind == ArgumentKind::Image) usual.tags[count++] = abi::formatTag(CL_RGBA, CL_UNORM_INT8);
    if (argument.kind == ArgumentKind::Sampler) usual.tags[count++] = abi::ClampToEdge | abi::LinearFilter;
  }
  return usual;
}

} // namespace

Program::Program(driver::Device &device, const Gpu &gpu, Timeline &timeline, std::shared_ptr<const Module> module,
                 std::span<const StoredCode> stored)
    : CompiledProgram(device, std::move(module), stored, gpu.adapter.target()), gpu_(gpu), timeline_(timeline) {
  const std::vector<KernelInfo> &kernels = store().module().kernels;
  std::atomic<size_t> next = 0;
  try {
    runOnThreads("weft-builder",
                 std::min<size_t>({kernels.size(), std::thread::hardware_concurrency(), mostCompilerProcesses}),
                 [&](size_t) {
                   for (size_t index = next++; index < kernels.size(); index = next++)
                     store().get(kernels[index].name, usualVersion(kernels[index]));
                 });
  } catch (const Error &error) {
    throw Error(CL_BUILD_PROGRAM_FAILURE, std::string(error.what()));
  }
}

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
