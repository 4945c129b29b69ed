#include "devices/cuda/mirror.h"

#include <algorithm>
#include <set>

namespace weft::cuda {
namespace {

/// Its lock also guards the stale slices of each.
struct AllMirrors {
  std::mutex mutex;
  std::set<Mirror *> members;
};

AllMirrors &allMirrors() {
  static auto &all = *new AllMirrors;
  return all;
}

OwnedArray createArray(Gpu &gpu, const TextureRows &rows, uint64_t depth) {
  const ArrayShape shape{rows.width, rows.height, depth, rows.format, rows.channels};
  return {gpu, "allocate an array", api().array3DCreate, &shape};
}

OwnedSurface createSurface(Gpu &gpu, ArrayHandle array) {
  const TextureRows resource = TextureRows::of(array);
  return {gpu, "create a surface", api().surfObjectCreate, &resource};
}

} // namespace

Mirror::Mirror(Gpu &gpu, const TextureRows &rows, const driver::ImageLayout &layout)
    : pixels_(rows.address), layout_(layout), array_(createArray(gpu, rows, layout.size[2])),
      surface_(createSurface(gpu, array_.get())) {
  std::lock_guard lock(allMirrors().mutex);
  allMirrors().members.insert(this);
}

Mirror::~Mirror() {
  std::lock_guard lock(allMirrors().mutex);
  allMirrors().members.erase(this);
}

void Mirror::refresh(StreamHandle stream) {
  std::lock_guard lock(allMirrors().mutex);
  Interval &stale = staleSlices_.try_emplace(stream, Interval{0, layout_.size[2]}).first->second;
  if (stale.size()) copy(stale, stream);
  stale = {};
}

void Mirror::invalidate(Interval addresses) {
  std::lock_guard lock(allMirrors().mutex);
  for (Mirror *mirror : allMirrors().members) {
    const Interval own{mirror->pixels_, mirror->pixels_ + mirror->layout_.bytes()};
    if (!own.overlaps(addresses)) continue;
    const uint64_t pitch = mirror->layout_.slicePitch;
    const Interval slices{(std::max(addresses.begin, own.begin) - own.begin) / pitch,
                          divideUp(std::min(addresses.end, own.end) - own.begin, pitch)};
    for (auto &[stream, stale] : mirror->staleSlices_)
      stale = stale.size() ? Interval{std::min(stale.begin, slices.begin), std::max(stale.end, slices.end)} : slices;
  }
}

void Mirror::copy(Interval slices, StreamHandle stream) const {
  const Copy3D copy{.source = {.z = slices.begin,
                               .address = pixels_,
                               .pitch = layout_.rowPitch,
                               .height = layout_.slicePitch / layout_.rowPitch},
                    .target = {.z = slices.begin, .type = MemoryType::Array, .array = array()},
                    .rowBytes = layout_.size[0] * layout_.pixelBytes,
                    .rows = layout_.size[1],
                    .slices = slices.size()};
  check(api().memcpy3DAsync(&copy, stream), "copy an image to its array");
}

} // namespace weft::cuda
