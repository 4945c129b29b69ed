#include "devices/common/specialize.h"

#include <algorithm>
#include <cstring>

namespace weft::driver {
namespace {

/// Local sizes that a kernel is compiled for, before the general version takes all others.
constexpr size_t specializedLocalSizes = 4;

/// Combinations of image formats and samplers that a kernel is compiled for, before the general version takes all
/// others.
constexpr size_t specializedTags = 8;

/// The same for sets of arguments that overlap.
constexpr size_t specializedOverlaps = 3;

decltype(Specialization::tags) tagsOf(const KernelInfo &kernel, const ArgumentBlock &arguments) {
  decltype(Specialization::tags) tags{};
  size_t count = 0;
  for (const ArgumentInfo &argument : kernel.arguments) {
    if (argument.kind != ArgumentKind::Image && argument.kind != ArgumentKind::Sampler) continue;
    uint64_t value = 0;
    std::memcpy(&value, arguments.begin() + argument.offset, sizeof value);
    if (argument.kind == ArgumentKind::Image) value >>= abi::imageTagShift;
    tags[count] = value <= UINT16_MAX ? value : 0;
    if (++count == tags.size()) break;
  }
  return tags;
}

/// Turns `assumption` into zeros, which assume nothing, if it would be one too many beside those `made` before.
template <class Assumption> void rationAmong(Assumption &assumption, std::set<Assumption> &made, size_t limit) {
  if (!assumption[0] || made.contains(assumption)) return;
  if (made.size() < limit)
    made.insert(assumption);
  else
    assumption = {};
}

} // namespace

Specialization specialize(const KernelInfo &kernel, const Launch &launch, uint64_t globalBytes) {
  const Range &range = launch.range;
  Specialization specialization{.overlappingArguments = launch.overlappingArguments,
                                .zeroOffset = range.offset == Extent{},
                                .smallIds = true,
                                .smallBuffers = std::max(launch.largestBuffer, globalBytes) <= smallBufferLimit,
                                .tags = tagsOf(kernel, launch.arguments)};
  for (size_t axis = 0; axis < 3; ++axis)
    specialization.smallIds &= range.offset[axis] + range.global[axis] <= smallIdLimit;
  return specialization;
}

uint8_t chooseTextures(const KernelInfo &kernel, const Launch &launch,
                       const std::function<bool(const Image &)> &suits) {
  unsigned textures = 0, position = 0;
  const auto *image = launch.images.begin();
  for (const ArgumentInfo &argument : kernel.arguments) {
    if (position == Specialization().tags.size()) break;
    if (argument.kind == ArgumentKind::Sampler) ++position;
    if (argument.kind != ArgumentKind::Image) continue;
    if (argument.access == ImageAccess::ReadOnly && suits(**image)) textures |= 1 << position;
    ++image, ++position;
  }
  return textures;
}

void VersionBudget::ration(Specialization &specialization) {
  rationAmong(specialization.localSize, localSizes_, specializedLocalSizes);
  rationAmong(specialization.tags, tags_, specializedTags);
  if (!specialization.tags[0]) specialization.textures = 0;
  uint64_t &overlap = specialization.overlappingArguments;
  if (overlap && overlaps_.size() < specializedOverlaps) overlaps_.insert(overlap);
  if (overlap && !overlaps_.contains(overlap)) overlap = UINT64_MAX;
}

} // namespace weft::driver
