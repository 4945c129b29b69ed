#include "devices/common/host_transfers.h"

#include "devices/common/shadow_memory.h"

#include <bit>
#include <cstring>

namespace weft::driver {
namespace {

/// Calls `visit(row, offset, size)` for each part of a row in the given bytes of a region.
template <class Visit> void forEachRun(const Region &region, Interval bytes, Visit visit) {
  uint64_t rowBytes = region.extent[0];
  for (uint64_t position = bytes.begin; position < bytes.end;) {
    uint64_t offset = position % rowBytes;
    uint64_t size = std::min(rowBytes - offset, bytes.end - position);
    visit(position / rowBytes, offset, size);
    position += size;
  }
}

std::byte *rowPointer(const Region &region, uint64_t row) { return std::bit_cast<std::byte *>(region.rowStart(row)); }

/// Tells checked mode of a write to `target`. `source` is null unless it is a copy.
void shadowWrite(const Region *source, const Region &target, Interval bytes) {
  std::shared_ptr<Shadow> to = Shadow::at(target.start).shadow;
  if (!to) return;
  std::shared_ptr<Shadow> from = source ? Shadow::at(source->start).shadow : nullptr;
  forEachRun(target, bytes, [&](uint64_t row, uint64_t offset, uint64_t size) {
    const uint64_t start = target.rowStart(row) + offset;
    if (from)
      to->markCopied({start, start + size}, *from, source->rowStart(row) + offset);
    else
      to->markWritten({start, start + size});
  });
}

} // namespace

void copyOnHost(const Region &source, const Region &target, Interval bytes) {
  if (Shadow::isInUse()) shadowWrite(&source, target, bytes);
  forEachRun(target, bytes, [&](uint64_t row, uint64_t offset, uint64_t size) {
    // A buffer may be read into the very host memory that it uses.
    std::memmove(rowPointer(target, row) + offset, rowPointer(source, row) + offset, size);
  });
}

void fillOnHost(const Fill &fill, Interval bytes) {
  const Region target = fill.target.addressed();
  if (Shadow::isInUse()) shadowWrite(nullptr, target, bytes);
  // Every pattern size divides this block, and a copy of constant size becomes vector stores.
  std::array<std::byte, Fill::maxPatternSize> block;
  for (size_t index = 0; index < block.size(); ++index) block[index] = fill.pattern[index & (fill.patternSize - 1)];
  forEachRun(target, bytes, [&](uint64_t row, uint64_t offset, uint64_t size) {
    std::byte *next = rowPointer(target, row) + offset;
    for (; size >= block.size(); size -= block.size(), next += block.size())
      std::memcpy(next, block.data(), block.size());
    std::memcpy(next, block.data(), size);
  });
}

bool isForHost(const Command &command) {
  if (const auto *copy = std::get_if<Copy>(&command)) return isOnHost(copy->source) && isOnHost(copy->target);
  if (const auto *fill = std::get_if<Fill>(&command)) return isOnHost(fill->target);
  return std::holds_alternative<HostCall>(command);
}

void runOnHost(const Command &command) {
  if (const auto *copy = std::get_if<Copy>(&command))
    copyOnHost(copy->source.addressed(), copy->target.addressed(), {0, volume(copy->target.region.extent)});
  if (const auto *fill = std::get_if<Fill>(&command)) fillOnHost(*fill, {0, volume(fill->target.region.extent)});
  if (const auto *call = std::get_if<HostCall>(&command)) call->function(call->argument);
}

} // namespace weft::driver
