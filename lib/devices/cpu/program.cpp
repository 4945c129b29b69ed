#include "devices/cpu/program.h"

#include "binary/cpu_target.h"
#include "devices/cpu/grouping.h"
#include "devices/cpu/job.h"
#include "devices/cpu/tuning.h"
#include "support/log.h"
#include "support/settings.h"

namespace weft::cpu {
namespace {

Variant demandedVariant() {
  std::string_view name = text(Setting::CpuVariant);
  const auto *found = std::ranges::find(variantNames, name);
  if (found != variantNames.end()) return static_cast<Variant>(found - variantNames.begin());
  log(fmt::format("WEFT_CPU_VARIANT is ignored: there is no variant '{}'", name));
  return Variant::Modelled;
}

} // namespace

Program::Program(std::shared_ptr<const Module> module, std::span<const StoredCode> stored, CpuTarget target,
                 const driver::Capabilities &device)
    : code_(std::move(module), stored, target), lanes_(target.lanes), threads_(device.computeUnits),
      maxScratchBytes_(device.maxAllocationBytes), variant_(demandedVariant()), globals_(code_.module().globalBytes),
      versions_(code_.module().kernels.size()) {}

const driver::Code &Program::prepare(size_t kernel, driver::Launch &launch) {
  if (code_.module().globalBytes) initializeGlobals();
  const KernelInfo &info = code_.module().kernels[kernel];
  driver::Range &range = launch.range;
  if (info.observesGroups && range.local == Extent{}) range.local = chooseLocalSize(range.global, lanes_, threads_);
  Specialization specialization = driver::specialize(info, launch, code_.module().globalBytes);
  specializeForRange(specialization, info.observesGroups, range.global,
                     info.observesGroups && range.hasUniformGroups() ? range.local : Extent{}, lanes_, threads_);
  specialization.variant = variant_;
  // Only a kernel that may be regrouped is sure to write long runs.
  specialization.exceedsCache = !info.observesGroups && std::min(volume(range.global) * sizeof(float),
                                                                 launch.largestBuffer) > tuning::streamedBytes;
  const Code &code = version(kernel, specialization, launch);
  if (!info.observesGroups) range.local = regroup(range, code.generated, threads_);
  uint64_t scratchBytes = code.generated.scratchBytes(volume(range.local));
  require(scratchBytes <= maxScratchBytes_, CL_OUT_OF_RESOURCES,
          "a work-group of kernel {} needs {} bytes of private memory, and the device can give it {}", info.name,
          scratchBytes, maxScratchBytes_);
  return code;
}

driver::KernelShape Program::shape(size_t kernel) const {
  const KernelInfo &info = code_.module().kernels[kernel];
  return {.subGroupSize = CpuTarget{.lanes = lanes_}.subGroupSize(info.requiredSubGroupSize)};
}

const Code &Program::version(size_t kernel, Specialization specialization, const driver::Launch &launch) {
  Versions &versions = versions_[kernel];
  std::lock_guard lock(versions.mutex);
  versions.budget.ration(specialization);
  const KernelInfo &info = code_.module().kernels[kernel];
  return versions.loaded.try_emplace(specialization, code_, info, specialization, globals_.bytes())
      .first->second.choose(launch);
}

void Program::initializeGlobals() {
  std::lock_guard lock(initializerMutex_);
  if (initializer_) return;
  static const KernelInfo &info = *new KernelInfo{.name = initializerKernel};
  auto code = std::make_unique<Code>(info, code_.get(info.name, {}), globals_.bytes());
  std::ranges::fill(globals_.bytes(), std::byte{});
  driver::Command launch = driver::Launch{.code = code.get(), .range = {.local = {1, 1, 1}}};
  Workspace workspace;
  std::atomic<bool> hasFault = false;
  Job(launch).run(workspace, {0, 1}, hasFault);
  initializer_ = std::move(code);
}

} // namespace weft::cpu
