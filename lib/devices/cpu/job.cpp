#include "devices/cpu/job.h"

#include "devices/common/print_format.h"
#include "devices/cpu/code.h"
#include "devices/cpu/tuning.h"

#include <bit>
#include <cstdio>
#include <cstring>

namespace weft::cpu {
namespace {

/// Calls `visit(row, offset, size)` for each part of a row in the given pieces of a region.
template <class Visit> void forEachRun(const Region &region, Interval pieces, Visit visit) {
  uint64_t rowBytes = region.extent[0];
  uint64_t end = std::min(pieces.end * tuning::pieceBytes, volume(region.extent));
  for (uint64_t position = pieces.begin * tuning::pieceBytes; position < end;) {
    uint64_t offset = position % rowBytes;
    uint64_t size = std::min(rowBytes - offset, end - position);
    visit(position / rowBytes, offset, size);
    position += size;
  }
}

std::byte *rowPointer(const driver::Endpoint &endpoint, uint64_t row) {
  return std::bit_cast<std::byte *>(endpoint.region.rowStart(row));
}

void copyPieces(const driver::Copy &copy, Interval pieces) {
  forEachRun(copy.target.region, pieces, [&](uint64_t row, uint64_t offset, uint64_t size) {
    // A buffer may be read into the very host memory that it uses.
    std::memmove(rowPointer(copy.target, row) + offset, rowPointer(copy.source, row) + offset, size);
  });
}

void fillPieces(const driver::Fill &fill, Interval pieces) {
  // Every pattern size divides this block, and a copy of constant size becomes vector stores.
  std::array<std::byte, driver::Fill::maxPatternSize> block;
  for (size_t index = 0; index < block.size(); ++index) block[index] = fill.pattern[index & (fill.patternSize - 1)];
  forEachRun(fill.target.region, pieces, [&](uint64_t row, uint64_t offset, uint64_t size) {
    std::byte *target = rowPointer(fill.target, row) + offset;
    for (; size >= block.size(); size -= block.size(), target += block.size())
      std::memcpy(target, block.data(), block.size());
    std::memcpy(target, block.data(), size);
  });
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

Job::Job(const driver::Command &command) : command_(command) {
  std::visit([this](const auto &alternative) { plan(alternative); }, command);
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
             .globals = code_->globals,
             .print = print,
             .printSink = stdout};
  std::ranges::transform(range.global, range.local, launch_.groupCount.begin(), divideUp);
  units_ = volume(launch_.groupCount);

  float expected = code_->nanosecondsPerItem.load(std::memory_order_relaxed) * static_cast<float>(volume(range.global));
  bool isKnown = expected > 0 && expected < static_cast<float>(overflowed);
  expectedNanoseconds_ = isKnown ? static_cast<uint64_t>(expected) : overflowed;
}

void Job::plan(const driver::HostCall &) {
  units_ = 1;
  expectedNanoseconds_ = overflowed;
}

bool Job::isOrdered() const { return code_ && code_->kernel.spins; }

void Job::run(Workspace &workspace, Interval units) const {
  if (code_) workspace.run(code_->entry, launch_, units);
  if (const auto *copy = std::get_if<driver::Copy>(&command_)) copyPieces(*copy, units);
  if (const auto *fill = std::get_if<driver::Fill>(&command_)) fillPieces(*fill, units);
  if (const auto *call = std::get_if<driver::HostCall>(&command_)) call->function(call->argument);
}

void Job::conclude(uint64_t nanoseconds) const {
  if (!code_) return;
  code_->nanosecondsPerItem.store(static_cast<float>(nanoseconds) / static_cast<float>(volume(launch_.globalSize)),
                                  std::memory_order_relaxed);
  if (code_->kernel.prints) std::fflush(stdout);
}

} // namespace weft::cpu
