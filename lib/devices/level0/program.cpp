#include "devices/level0/program.h"

#include "devices/common/grids.h"
#include "devices/common/local_size.h"

namespace weft::level0 {
namespace {

constexpr uint64_t largestChosenGroup = 256;

} // namespace

driver::KernelShape Program::shape(size_t kernel) const {
  uint32_t required = infoOf(kernel).requiredSubGroupSize;
  return {.subGroupSize = required ? required : gpu_.target().subGroupSize};
}

const driver::Code &Program::prepare(size_t kernel, driver::Launch &launch) {
  const KernelInfo &info = infoOf(kernel);
  driver::Range &range = launch.range;
  const bool isFree = range.local == Extent{};
  if (isFree) range.local = chooseLocalSize(kernel, range.global, largestChosenGroup);
  Specialization all = driver::specialize(info, launch, 0);
  const uint8_t textures = driver::chooseTextures(info, launch, [&](const driver::Image &image) {
    return static_cast<const Image &>(image).isWorthATexture(volume(range.global));
  });
  const Code &special = version(kernel,
                                {.zeroOffset = all.zeroOffset && driver::isOneGrid(range, gpu_.maxGridSize()),
                                 .tags = all.tags,
                                 .textures = textures},
                                launch);
  if (volume(range.local) <= special.maxGroupSize()) return special;

  // This is the version whose limit the application is told.
  const Code &general = version(kernel, {}, launch);
  if (isFree) range.local = chooseLocalSize(kernel, range.global, std::min(general.maxGroupSize(), largestChosenGroup));
  require(volume(range.local) <= general.maxGroupSize(), CL_INVALID_WORK_GROUP_SIZE,
          "kernel {} cannot run in groups of more than {} work-items", info.name, general.maxGroupSize());
  return general;
}

Extent Program::chooseLocalSize(size_t kernel, const Extent &global, uint64_t mostItems) const {
  const ze_device_compute_properties_t &limits = gpu_.compute;
  return driver::uniformLocalSize(
      global, std::min<uint64_t>({mostItems, limits.maxTotalGroupSize, limits.maxGroupSizeX, limits.maxGroupSizeY}),
      shape(kernel).subGroupSize, limits.maxGroupSizeZ);
}

std::unique_ptr<driver::Version> Program::load(const KernelInfo &kernel, const Specialization &specialization) {
  return std::make_unique<Code>(gpu_, kernel, store().get(kernel.name, specialization), globals().begin, store());
}

} // namespace weft::level0
