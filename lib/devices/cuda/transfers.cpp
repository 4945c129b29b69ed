#include "devices/cuda/transfers.h"

#include "devices/common/host_transfers.h"

#include <algorithm>
#include <cstring>
#include <optional>

namespace weft::cuda {
namespace {

constexpr uint64_t stagingBytes = 4 << 20;

/// Part of a region: `extent` from the position `at`.
Region partOf(const Region &region, const Extent &at, const Extent &extent) {
  return {region.start + at[0] + at[1] * region.rowPitch + at[2] * region.slicePitch, extent, region.rowPitch,
          region.slicePitch};
}

/// Calls `visit(at, extent)` for pieces that fit in a staging buffer: parts of a row, or whole rows of a slice.
template <class Visit> void forEachPiece(const Extent &extent, Visit visit) {
  uint64_t width = std::min(extent[0], stagingBytes), height = stagingBytes / width;
  for (uint64_t z = 0; z < extent[2]; ++z)
    for (uint64_t y = 0; y < extent[1]; y += height)
      for (uint64_t x = 0; x < extent[0]; x += width)
        visit(Extent{x, y, z}, Extent{std::min(width, extent[0] - x), std::min(height, extent[1] - y), 1});
}

} // namespace

Transfers::Transfers(Gpu &gpu, StreamHandle stream)
    : gpu_(gpu), stream_(stream), maxPitch_(gpu.attribute(DeviceAttribute::MaxPitch)) {}

void Transfers::enqueueCopy(Region source, Region target) const {
  if (volume(source.extent) == 0) return;
  mergeAxes(source, target);
  const auto [rowBytes, rows, slices] = source.extent;
  if (rows == 1 || std::max(source.rowPitch, target.rowPitch) > maxPitch_) {
    for (uint64_t row = 0; row < source.rowCount(); ++row)
      check(api().memcpyAsync(target.rowStart(row), source.rowStart(row), rowBytes, stream_), "copy on the GPU");
    return;
  }
  // CUDA has no slice pitch, only a number of rows in a slice.
  for (uint64_t slice = 0; slice < slices; ++slice) {
    Copy3D copy{.source = {.address = source.rowStart(slice * rows), .pitch = source.rowPitch, .height = rows},
                .target = {.address = target.rowStart(slice * rows), .pitch = target.rowPitch, .height = rows},
                .rowBytes = rowBytes,
                .rows = rows,
                .slices = 1};
    check(api().memcpy3DAsync(&copy, stream_), "copy rows on the GPU");
  }
}

void Transfers::enqueueFill(const driver::Fill &fill) const {
  Region target = fill.target.addressed(), same = target;
  if (volume(target.extent) == 0) return;
  mergeAxes(target, same);

  // CUDA sets elements of up to four bytes. What is there is then doubled, along each axis in turn.
  size_t period = fill.period(), element = std::min<size_t>(period, 4);
  Extent done{period == element ? target.extent[0] : period, 1, 1};
  for (size_t offset = 0; offset < period; offset += element) {
    uint32_t value = 0;
    std::memcpy(&value, &fill.pattern[offset], element);
    Address address = target.start + offset;
    size_t count = done[0] / period;
    check(element == 4   ? api().memsetD32Async(address, value, count, stream_)
          : element == 2 ? api().memsetD16Async(address, value, count, stream_)
                         : api().memsetD8Async(address, value, count, stream_),
          "fill memory on the GPU");
  }
  for (size_t axis = 0; axis < 3; ++axis)
    while (done[axis] < target.extent[axis]) {
      Extent at{}, extent = done;
      at[axis] = done[axis];
      extent[axis] = std::min(done[axis], target.extent[axis] - done[axis]);
      enqueueCopy(partOf(target, {}, extent), partOf(target, at, extent));
      done[axis] += extent[axis];
    }
}

void Transfers::prepareBuffers() {
  for (Buffer &buffer : buffers_)
    if (!buffer.memory.get())
      buffer = {{gpu_, "allocate pinned memory", api().memHostAlloc, stagingBytes, 0U}, createEvent(gpu_, false)};
}

void Transfers::stage(Region source, Region target, bool isUpload) {
  if (volume(source.extent) == 0) return;
  mergeAxes(source, target);
  prepareBuffers();

  // For each buffer, the host's half of a download that is under way.
  std::array<std::optional<std::pair<Region, Region>>, 2> unpacking;
  auto vacate = [&](size_t turn) {
    waitFor(buffers_[turn].idle.get());
    if (auto regions = std::exchange(unpacking[turn], std::nullopt))
      driver::copyOnHost(regions->first, regions->second, {0, volume(regions->first.extent)});
  };
  size_t turn = 0;
  forEachPiece(source.extent, [&](const Extent &at, const Extent &extent) {
    vacate(turn);
    Region packed = Region::dense(addressOf(buffers_[turn].memory.get()), extent);
    Region from = partOf(source, at, extent), to = partOf(target, at, extent);
    if (isUpload) {
      driver::copyOnHost(from, packed, {0, volume(extent)});
      enqueueCopy(packed, to);
    } else {
      enqueueCopy(from, packed);
      unpacking[turn] = {packed, to};
    }
    check(api().eventRecord(buffers_[turn].idle.get(), stream_), "record an event");
    turn ^= 1;
  });
  vacate(turn);
  vacate(turn ^ 1);
}

void copyNow(Gpu &gpu, Address target, Address source, size_t size) {
  OwnedStream stream = createStreamOn(gpu);
  Current current(gpu);
  check(api().memcpyAsync(target, source, size, stream.get()), "copy to or from the GPU");
  check(api().streamSynchronize(stream.get()), "copy to or from the GPU");
}

} // namespace weft::cuda
