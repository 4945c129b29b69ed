#include "devices/cpu/program.h"

#include "binary/cpu_target.h"
#include "devices/cpu/grouping.h"
#include "devices/cpu/job.h"
#include "devices/cpu/tiers.h"
#include "devices/cpu/tuning.h"
#include "support/log.h"
#include "support/settings.h"

#include <bit>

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

Program::Program(driver::Device &device, std::shared_ptr<const Module> module, std::span<const StoredCode> stored,
                 const CpuTarget &target)
    : CompiledProgram(device, std::move(module), stored, target), lanes_(target.lanes),
      threads_(device.capabilities().computeUnits), maxScratchBytes_(device.capabilities().maxAllocationBytes),
      variant_(demandedVariant()) {}

Extent Program::localSize(const driver::Range &range) const {
  return range.local == Extent{} ? chooseLocalSize(range.global, lanes_, threads_) : range.local;
}

const driver::Code &Program::prepare(size_t kernel, driver::Launch &launch) {
  const KernelInfo &info = infoOf(kernel);
  launch.program = this;
  driver::Range &range = launch.range;
  if (info.observesGroups) range.local = localSize(range);
  Specialization specialization = driver::specialize(info, launch, store().module().globalBytes);
  specializeForRange(specialization, info.observesGroups, range.global,
                     info.observesGroups && range.hasUniformGroups() ? range.local : Extent{}, lanes_, threads_);
  specialization.variant = variant_;
  // Only a kernel that may be regrouped is sure to write long runs.
  specialization.exceedsCache = !info.observesGroups && std::min(volume(range.global) * sizeof(float),
                                                                 launch.largestBuffer) > tuning::streamedBytes;
  const auto &code = static_cast<const Code &>(codeFor(kernel, specialization, launch));
  if (!info.observesGroups) range.local = regroup(range, code.generated, threads_);
  uint64_t scratchBytes = code.generated.scratchBytes(volume(range.local));
  require(scratchBytes <= maxScratchBytes_, CL_OUT_OF_RESOURCES,
          "a work-group of kernel {} needs {} bytes of private memory, and the device can give it {}", info.name,
          scratchBytes, maxScratchBytes_);
  return code;
}

driver::KernelShape Program::shape(size_t kernel) const {
  return {.subGroupSize = CpuTarget{.lanes = lanes_}.subGroupSize(infoOf(kernel).requiredSubGroupSize)};
}

std::unique_ptr<driver::Version> Program::load(const KernelInfo &kernel, const Specialization &specialization) {
  return std::make_unique<Tiers>(store(), kernel, specialization,
                                 std::span(std::bit_cast<std::byte *>(globals().begin), globals().size()));
}

void Program::runNow(const driver::Command &command) {
  Workspace workspace;
  std::atomic<bool> hasFault = false;
  const Job job(command);
  job.run(workspace, {0, job.units()}, hasFault);
}

} // namespace weft::cpu
