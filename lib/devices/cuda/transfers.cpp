#include "devices/cuda/transfers.h"

#include "devices/common/host_transfers.h"
#include "support/thread.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <optional>
#include <thread>

namespace weft::cuda {
namespace {

constexpr uint64_t stagingBytes = 1 << 20;

/// A share of a staged copy that repays starting a thread.
constexpr uint64_t bytesForAThread = 2 << 20;

/// Part of a region: `extent` from the position `at`.
Region partOf(const Region &region, const Extent &at, const Extent &extent) {
  return {region.start + at[0] + at[1] * region.rowPitch + at[2] * region.slicePitch, extent, region.rowPitch,
          region.slicePitch};
}

} // namespace

/// Threads take its pieces in turn. A piece fits in a staging buffer, and is part of a row or whole rows of a slice.
struct Transfers::StagedCopy {
  /// The next piece's source and target.
  std::optional<std::pair<Region, Region>> take() {
    Extent at{}, extent{};
    uint64_t rest = taken++;
    for (size_t axis = 0; axis < 3; ++axis) {
      const uint64_t pieces = divideUp(source.extent[axis], piece[axis]);
      at[axis] = rest % pieces * piece[axis];
      extent[axis] = std::min(piece[axis], source.extent[axis] - at[axis]);
      rest /= pieces;
    }
    if (rest) return std::nullopt;
    return std::pair(partOf(source, at, extent), partOf(target, at, extent));
  }

  const Region source, target;
  const bool isUpload;
  const uint64_t width = std::min(source.extent[0], stagingBytes);
  const Extent piece{width, stagingBytes / width, 1};
  std::atomic<uint64_t> taken = 0;
};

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

void Transfers::allocate(BufferPair &buffers) const {
  for (Buffer &buffer : buffers)
    if (!buffer.memory.get())
      buffer = {{gpu_, "allocate pinned memory", api().memHostAlloc, stagingBytes, 0U}, createEvent(gpu_, false)};
}

void Transfers::stage(Region source, Region target, bool isUpload) {
  if (volume(source.extent) == 0) return;
  mergeAxes(source, target);
  StagedCopy copy{source, target, isUpload};
  // Counting the processors takes system calls, which every small transfer would pay.
  static const size_t mostThreads = std::min<size_t>(buffers_.size(), std::thread::hardware_concurrency() / 2);
  const size_t threads = std::min<size_t>(volume(source.extent) / bytesForAThread, mostThreads);
  runOnThreads("weft-staging", threads, [&](size_t index) { stagePieces(copy, buffers_[index]); });
}

void Transfers::stagePieces(StagedCopy &copy, BufferPair &buffers) const {
  Current current(gpu_);
  allocate(buffers);
  // For each buffer, the host's half of a download that is under way.
  std::array<std::optional<std::pair<Region, Region>>, 2> unpacking;
  auto vacate = [&](size_t turn) {
    waitFor(buffers[turn].idle.get());
    if (auto regions = std::exchange(unpacking[turn], std::nullopt))
      driver::copyOnHost(regions->first, regions->second, {0, volume(regions->first.extent)});
  };
  size_t turn = 0;
  for (; const auto piece = copy.take(); turn ^= 1) {
    const auto &[from, to] = *piece;
    vacate(turn);
    const Region packed = Region::dense(addressOf(buffers[turn].memory.get()), from.extent);
    if (copy.isUpload) {
      driver::copyOnHost(from, packed, {0, volume(from.extent)});
      enqueueCopy(packed, to);
    } else {
      enqueueCopy(from, packed);
      unpacking[turn] = {packed, to};
    }
    check(api().eventRecord(buffers[turn].idle.get(), stream_), "record an event");
  }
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
