#include "devices/common/compiled_program.h"

namespace weft::driver {

CompiledProgram::CompiledProgram(Device &device, std::shared_ptr<const Module> module,
                                 std::span<const StoredCode> stored, Target target)
    : device_(device), store_(std::move(module), stored, std::move(target)), versions_(store_.module().kernels.size()) {
  for (const KernelInfo &kernel : store_.module().kernels)
    require(!kernel.requiredSubGroupSize ||
                std::ranges::count(device.capabilities().subGroupSizes, kernel.requiredSubGroupSize),
            CL_BUILD_PROGRAM_FAILURE, "kernel '{}' requires sub-groups of {}, which the device does not have",
            kernel.name, kernel.requiredSubGroupSize);
}

const Code &CompiledProgram::codeFor(size_t kernel, Specialization specialization, const Launch &launch) {
  auto &[mutex, loaded, budget] = versions_[kernel];
  std::unique_lock lock(mutex, std::try_to_lock);
  if (!lock && !launch.mayBuild) throw NeedsBuild();
  if (!lock) lock.lock();
  budget.ration(specialization);
  std::unique_ptr<Version> &version = loaded[specialization];
  if (!version) {
    if (!launch.mayBuild) throw NeedsBuild();
    initializeGlobals();
    version = load(infoOf(kernel), specialization);
  }
  return version->choose(launch);
}

Interval CompiledProgram::globals() const {
  const uint64_t start = globals_ ? globals_->address() : 0;
  return {start, start + store_.module().globalBytes};
}

void CompiledProgram::initializeGlobals() {
  const uint64_t size = store_.module().globalBytes;
  std::lock_guard lock(globalsMutex_);
  if (!size || initializer_) return;
  static const KernelInfo &info = *new KernelInfo{.name = initializerKernel};
  globals_ = device_.allocate(size);
  std::unique_ptr<Version> initializer = load(info, {});
  runNow(Fill{.target = {globals_.get(), Region::linear(0, size)}, .patternSize = 1});
  Launch launch{.range = {.local = {1, 1, 1}}};
  launch.code = &initializer->choose(launch);
  runNow(launch);
  initializer_ = std::move(initializer);
}

} // namespace weft::driver
