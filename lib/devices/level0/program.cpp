#include "devices/level0/program.h"

#include "devices/common/grids.h"
#include "devices/common/local_size.h"

namespace weft::level0 {
namespace {

constexpr uint64_t largestChosenGroup = 256;

} // namespace

Program::Program(const Gpu &gpu, EventPools &events, std::shared_ptr<const Module> module,
                 std::span<const StoredCode> stored)
    : gpu_(gpu), events_(events), code_(std::move(module), stored, gpu.target()),
      versions_(code_.module().kernels.size()) {
  std::span sizes(gpu.compute.subGroupSizes, gpu.compute.numSubGroupSizes);
  for (const KernelInfo &kernel : code_.module().kernels)
    require(!kernel.requiredSubGroupSize || std::ranges::count(sizes, kernel.requiredSubGroupSize),
            CL_BUILD_PROGRAM_FAILURE, "kernel '{}' requires sub-groups of {}, which the device does not have",
            kernel.name, kernel.requiredSubGroupSize);
}

driver::KernelShape Program::shape(size_t kernel) const {
  uint32_t required = code_.module().kernels[kernel].requiredSubGroupSize;
  return {.subGroupSize = required ? required : gpu_.target().subGroupSize};
}

const driver::Code &Program::prepare(size_t kernel, driver::Launch &launch) {
  const KernelInfo &info = code_.module().kernels[kernel];
  driver::Range &range = launch.range;
  const bool isFree = range.local == Extent{};
  if (isFree) range.local = chooseLocalSize(kernel, range.global, largestChosenGroup);
  Specialization all = driver::specialize(info, launch, 0);
  const uint8_t textures = driver::chooseTextures(info, launch, [&](const driver::Image &image) {
    return static_cast<const Image &>(image).isWorthATexture(volume(range.global));
  });
  const Code &special = version(kernel, {.zeroOffset = all.zeroOffset && driver::isOneGrid(range, gpu_.maxGridSize()),
                                         .tags = all.tags,
                                         .textures = textures});
  if (volume(range.local) <= special.maxGroupSize()) return special;

  // This is the version whose limit the application is told.
  const Code &general = version(kernel, {});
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

const Code &Program::version(size_t kernel, Specialization specialization) {
  const KernelInfo &info = code_.module().kernels[kernel];
  std::lock_guard lock(mutex_);
  if (code_.module().globalBytes && !globals_) initializeGlobals();
  auto &[loaded, budget] = versions_[kernel];
  budget.ration(specialization);
  if (auto found = loaded.find(specialization); found != loaded.end()) return found->second;
  return loaded
      .try_emplace(specialization, gpu_, info, code_.get(info.name, specialization), globals_ ? globals_->address() : 0,
                   code_)
      .first->second;
}

void Program::initializeGlobals() {
  uint64_t size = code_.module().globalBytes;
  auto globals = std::make_unique<Memory>(gpu_, Memory::Place::Device, size);
  const KernelInfo info{.name = initializerKernel};
  Code initializer(gpu_, info, code_.get(info.name, {}), globals->address(), code_);
  Queue queue(gpu_, events_);
  queue.run(driver::Fill{.target = {driver::AddressSpace::Device, Region::linear(globals->address(), size)},
                         .patternSize = 1});
  queue.run(driver::Launch{.code = &initializer, .range = {.local = {1, 1, 1}}});
  globals_ = std::move(globals);
}

} // namespace weft::level0
