#include "devices/cuda/program.h"

#include "devices/common/grids.h"
#include "devices/common/local_size.h"
#include "devices/cuda/image.h"
#include "devices/cuda/memory.h"

namespace weft::cuda {
namespace {

/// Larger blocks seldom gain anything, and these fit whatever registers the kernel takes.
constexpr uint64_t largestChosenBlock = 256, smallestChosenBlock = 64;

} // namespace

Program::Program(Gpu &gpu, std::shared_ptr<const Module> module, std::span<const StoredCode> stored, CudaTarget target)
    : gpu_(gpu), multiprocessors_(gpu.attribute(DeviceAttribute::Multiprocessors)),
      code_(std::move(module), stored, target), versions_(code_.module().kernels.size()) {
  for (const KernelInfo &kernel : code_.module().kernels)
    require(!kernel.requiredSubGroupSize || kernel.requiredSubGroupSize == abi::warpSize, CL_BUILD_PROGRAM_FAILURE,
            "kernel '{}' requires sub-groups of {}, which the device does not have", kernel.name,
            kernel.requiredSubGroupSize);
}

const driver::Code &Program::prepare(size_t kernel, driver::Launch &launch) {
  driver::Range &range = launch.range;
  const KernelInfo &info = code_.module().kernels[kernel];
  Specialization specialization = driver::specialize(info, launch, 0);
  specialization.textures = driver::chooseTextures(
      info, launch, [](const driver::Image &image) { return static_cast<const Image &>(image).isTexture(); });
  // The code is the same for buffers of any size.
  specialization.smallBuffers = false;
  if (range.local == Extent{})
    range.local = chooseLocalSize(version(kernel, specialization), launch);
  else if (range.hasUniformGroups())
    std::ranges::copy(range.local, specialization.localSize.begin());
  specialization.zeroOffset &= driver::isOneGrid(range, maxGridSize);

  const Code &code = version(kernel, specialization);
  for (const Image *image : code.sampledImages(launch)) {
    image->prepareTexture();
    if (!image->isTexture()) return prepare(kernel, launch);
  }
  return volume(range.local) <= code.maxBlockSize() ? code : version(kernel, specialization, true);
}

/// That of the usual version: for distinct buffers and one grid, in groups of any size.
size_t Program::maxGroupSize(size_t kernel) {
  return version(kernel, {.overlappingArguments = 0, .zeroOffset = true, .smallIds = true}).maxBlockSize();
}

Extent Program::chooseLocalSize(const Code &code, const driver::Launch &launch) const {
  const Extent &global = launch.range.global;
  uint64_t items = std::max<uint64_t>(code.bestBlockSize(launch.localBytes, largestChosenBlock), abi::warpSize);
  while (items >= 2 * smallestChosenBlock && volume(global) / items < multiprocessors_) items /= 2;
  Extent local = driver::uniformLocalSize(global, items, abi::warpSize, maxBlockDepth);
  if (code.kernel().observesGroups || volume(local) >= std::min<uint64_t>(volume(global), abi::warpSize)) return local;
  // The size has no useful divisor, and the kernel cannot tell that the groups at the edges are smaller.
  uint64_t x = std::min(global[0], items), y = std::min(global[1], items / x);
  return {x, y, std::min({global[2], items / (x * y), maxBlockDepth})};
}

const Code &Program::version(size_t kernel, Specialization specialization, bool fitsAnyBlock) {
  if (code_.module().globalBytes) initializeGlobals();
  Versions &versions = versions_[kernel];
  std::lock_guard lock(versions.mutex);
  versions.budget.ration(specialization);
  std::pair key{specialization, fitsAnyBlock};
  if (auto found = versions.loaded.find(key); found != versions.loaded.end()) return found->second;
  const KernelInfo &info = code_.module().kernels[kernel];
  const Address globals = globals_ ? globals_->address() : 0;
  return versions.loaded
      .try_emplace(key, gpu_, info, code_.get(info.name, specialization), globals, fitsAnyBlock, code_)
      .first->second;
}

void Program::initializeGlobals() {
  std::lock_guard lock(initializerMutex_);
  if (globals_) return;
  std::unique_ptr<driver::Memory> globals = gpu_.memory().allocate(code_.module().globalBytes);
  const KernelInfo info{.name = initializerKernel};
  Code initializer(gpu_, info, code_.get(info.name, {}), globals->address(), false, code_);
  OwnedStream stream = createStreamOn(gpu_);
  Current current(gpu_);
  check(api().memsetD8Async(globals->address(), 0, code_.module().globalBytes, stream.get()),
        "clear the program's variables");
  initializer.enqueue({.range = {.local = {1, 1, 1}}}, stream.get());
  check(api().streamSynchronize(stream.get()), "initialise the program's variables");
  globals_ = std::move(globals);
}

} // namespace weft::cuda
