#include "devices/remote/operations.h"

#include <bit>
#include <cstring>

namespace weft::remote {
namespace {

operation::Launch launchOf(const driver::Launch &launch) {
  const auto &code = *static_cast<const Code *>(launch.code);
  operation::Launch result{
      .program = code.program,
      .kernel = code.index,
      .range = launch.range,
      .arguments = {reinterpret_cast<const char *>(launch.arguments.begin()), launch.arguments.size()},
      .localBytes = launch.localBytes,
      .largestBuffer = launch.largestBuffer,
      .overlappingArguments = launch.overlappingArguments,
      .defaultQueue = launch.defaultQueue,
      .hasBarePointers = launch.hasBarePointers};
  result.sizes.reserve(launch.bindings.size());
  for (const auto &[memory, offset, size] : launch.bindings) {
    if (memory) {
      const uint64_t address = wireRegion({memory, {offset}}).start;
      std::memcpy(&result.arguments[code.bindingOffsets[result.sizes.size()]], &address, sizeof address);
    }
    result.sizes.push_back(size);
  }
  return result;
}

} // namespace

const driver::Copy *asTransfer(const driver::Command &command) {
  const auto *copy = std::get_if<driver::Copy>(&command);
  bool crosses = copy && (copy->peer || isOnHost(copy->source) != isOnHost(copy->target));
  return crosses && volume(copy->source.region.extent) ? copy : nullptr;
}

Operation operationOf(const driver::Command &command) {
  if (const auto *launch = std::get_if<driver::Launch>(&command)) return launchOf(*launch);
  if (const auto *replay = std::get_if<driver::Replay>(&command))
    return operation::Replay{static_cast<const Graph *>(replay->graph)->id};
  // OpenCL has no empty copies and fills.
  if (const auto *copy = std::get_if<driver::Copy>(&command); copy && volume(copy->target.region.extent))
    return operation::Copy{wireRegion(copy->source), wireRegion(copy->target)};
  if (const auto *fill = std::get_if<driver::Fill>(&command); fill && volume(fill->target.region.extent))
    return operation::Fill{wireRegion(fill->target),
                           {reinterpret_cast<const char *>(fill->pattern.data()), fill->patternSize}};
  return operation::Mark{};
}

Region pieceOf(const Region &region, uint64_t position, uint64_t limit) {
  if (!region.hasGaps())
    return Region::linear(region.start + position, std::min(volume(region.extent) - position, limit));
  const auto [width, height, depth] = region.extent;
  uint64_t row = position / width, column = position % width, rows = limit / width;
  if (column || !rows) return Region::linear(region.rowStart(row) + column, std::min(width - column, limit));
  Extent extent{width, std::min(height - row % height, rows), 1};
  if (extent[1] == height) extent[2] = std::min(depth - row / height, rows / height);
  return {region.rowStart(row), extent, region.rowPitch, region.slicePitch};
}

Region packed(const Region &like, std::string_view bytes, uint64_t position) {
  return Region::dense(reinterpret_cast<uintptr_t>(bytes.data()) - position, like.extent);
}

Bytes gather(const Region &host, Interval piece, Bytes spare) {
  if (!host.hasGaps())
    return std::move(spare.assign(std::bit_cast<const char *>(host.start + piece.begin), piece.size()));
  spare.resize(piece.size());
  driver::copyOnHost(host, packed(host, spare, piece.begin), piece);
  return spare;
}

void scatter(std::string_view bytes, const Region &host, uint64_t position) {
  driver::copyOnHost(packed(host, bytes, position), host, {position, position + bytes.size()});
}

} // namespace weft::remote
