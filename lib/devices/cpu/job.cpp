#include "devices/cpu/job.h"

#include "devices/common/host_transfers.h"
#include "devices/common/print_format.h"
#include "devices/cpu/checker.h"
#include "devices/cpu/code.h"
#include "devices/cpu/family.h"
#include "devices/cpu/tuning.h"

#include <cstdio>

namespace weft::cpu {
namespace {

Interval bytesOf(Interval pieces, const Region &target) {
  return {pieces.begin * tuning::pieceBytes, std::min(pieces.end * tuning::pieceBytes, volume(target.extent))};
}

int32_t print(void *sink, const char *format, const abi::PrintArgument *arguments, uint32_t count) noexcept {
  try {
    std::optional<std::string> text = formatPrint(format, {arguments, count});
    return text && std::fwrite(text->data(), 1, text->size(), static_cast<FILE *>(sink)) == text->size() ? 0 : -1;
  } catch (const std::exception &) {
    return -1;
  }
}

} // namespace

Job::Job(const driver::Command &command, void *caller) : command_(command) {
  std::visit([this](const auto &alternative) { plan(alternative); }, command);
  launch_.caller = caller;
}

void Job::planPieces(const Region &target) {
  units_ = divideUp(volume(target.extent), tuning::pieceBytes);
  expectedNanoseconds_ = volume(target.extent) / tuning::copiedBytesPerNanosecond;
}

void Job::plan(const driver::Launch &launch) {
  const driver::Range &range = launch.range;
  code_ = static_cast<const Code *>(launch.code);
  launch_ = {.globalSize = range.global,
             .globalOffset = range.offset,
             .localSize = range.local,
             .dimensions = range.dimensions,
             .localBytes = launch.localBytes,
             .scratchBytes = code_->generated.scratchBytes(volume(range.local)),
             .arguments = launch.arguments.begin(),
             .globals = code_->globals.data(),
             .print = print,
             .printSink = stdout,
             .serve = Family::serve};
  std::ranges::transform(range.global, range.local, launch_.groupCount.begin(), divideUp);
  units_ = volume(launch_.groupCount);
}

void Job::plan(const driver::HostCall &) {
  units_ = 1;
  expectedNanoseconds_ = overflowed;
}

uint64_t Job::expectedNanoseconds() const {
  if (!code_) return expectedNanoseconds_;
  if (const uint64_t measured = std::atomic_ref(measuredNanoseconds_).load(std::memory_order_relaxed)) return measured;
  float expected =
      code_->nanosecondsPerItem.load(std::memory_order_relaxed) * static_cast<float>(volume(launch_.globalSize));
  return expected > 0 && expected < static_cast<float>(overflowed) ? static_cast<uint64_t>(expected) : overflowed;
}

bool Job::isOrdered() const { return code_ && code_->generated.mayWait; }

void Job::run(Workspace &workspace, Interval units, std::atomic<bool> &hasFault) const {
  if (code_ && code_->generated.isChecked)
    runChecked(std::get<driver::Launch>(command_), launch_, workspace, units, hasFault);
  else if (code_)
    runKernel(workspace, units);
  if (const auto *copy = std::get_if<driver::Copy>(&command_))
    driver::copyOnHost(copy->source.addressed(), copy->target.addressed(), bytesOf(units, copy->target.region));
  if (const auto *fill = std::get_if<driver::Fill>(&command_))
    driver::fillOnHost(*fill, bytesOf(units, fill->target.region));
  if (const auto *call = std::get_if<driver::HostCall>(&command_)) call->function(call->argument);
}

void Job::runKernel(Workspace &workspace, Interval groups) const {
  if (!code_->fallback || workspace.canHold(launch_)) return workspace.run(code_->entry, launch_, groups);
  abi::Launch launch = launch_;
  launch.scratchBytes = code_->fallback->generated.scratchBytes(volume(launch.localSize));
  workspace.run(code_->fallback->entry, launch, groups);
}

void Job::conclude(std::optional<uint64_t> nanoseconds) const {
  if (!code_) return;
  if (nanoseconds) {
    std::atomic_ref(measuredNanoseconds_).store(*nanoseconds, std::memory_order_relaxed);
    code_->nanosecondsPerItem.store(static_cast<float>(*nanoseconds) / static_cast<float>(volume(launch_.globalSize)),
                                    std::memory_order_relaxed);
  }
  if (code_->kernel.prints) std::fflush(stdout);
}

} // namespace weft::cpu
