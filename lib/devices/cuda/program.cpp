#include "devices/cuda/program.h"

#include "devices/common/grids.h"
#include "devices/common/local_size.h"
#include "devices/cuda/image.h"
#include "devices/cuda/queue.h"

namespace weft::cuda {
namespace {

/// Larger blocks seldom gain anything, and these fit whatever registers the kernel takes.
constexpr uint64_t largestChosenBlock = 256, smallestChosenBlock = 64;

/// A multiprocessor holds this many threads with 255 registers each.
constexpr uint64_t threadsWithAllRegisters = 256;

/// The assembler gives a kernel as many registers as it likes. For a block that is too large for that code, it runs
/// again with a limit.
class Assemblies final : public driver::Version {
public:
  Assemblies(Gpu &gpu, const KernelInfo &kernel, KernelCode ptx, Address globals, driver::CodeStore &store)
      : gpu_(gpu), ptx_(std::move(ptx)), globals_(globals), store_(store),
        unlimited_(gpu, kernel, ptx_, globals, false, store) {}

  const driver::Code &choose(const driver::Launch &launch) override {
    if (volume(launch.range.local) <= unlimited_.maxBlockSize()) return unlimited_;
    if (!limited_ && !launch.mayBuild) throw driver::NeedsBuild();
    return limited_ ? *limited_ : limited_.emplace(gpu_, unlimited_.kernel(), ptx_, globals_, true, store_);
  }

private:
  Gpu &gpu_;
  const KernelCode ptx_;
  const Address globals_;
  driver::CodeStore &store_;
  const Code unlimited_;
  std::optional<Code> limited_;
};

} // namespace

Program::Program(driver::Device &device, Gpu &gpu, std::shared_ptr<const Module> module,
                 std::span<const StoredCode> stored, CudaTarget target)
    : CompiledProgram(device, std::move(module), stored, target), gpu_(gpu),
      multiprocessors_(gpu.attribute(DeviceAttribute::Multiprocessors)) {}

const driver::Code &Program::prepare(size_t kernel, driver::Launch &launch) {
  driver::Range &range = launch.range;
  const KernelInfo &info = infoOf(kernel);
  Specialization specialization = driver::specialize(info, launch, 0);
  specialization.textures = driver::chooseTextures(
      info, launch, [](const driver::Image &image) { return static_cast<const Image &>(image).isTexture(); });
  // The code is the same for buffers of any size.
  specialization.smallBuffers = false;
  if (range.local == Extent{})
    range.local = chooseLocalSize(static_cast<const Code &>(codeFor(kernel, specialization, launch)), launch);
  else if (range.hasUniformGroups())
    std::ranges::copy(range.local, specialization.localSize.begin());
  specialization.fewItems =
      specialization.localSize[0] &&
      volume(range.global) <= multiprocessors_ * std::max(volume(range.local), threadsWithAllRegisters);
  specialization.zeroOffset &= driver::isOneGrid(range, maxGridSize);

  const auto &code = static_cast<const Code &>(codeFor(kernel, specialization, launch));
  for (const Image *image : code.sampledImages(launch)) {
    image->prepareTexture();
    if (!image->isTexture()) return prepare(kernel, launch);
  }
  return code;
}

/// That of the usual version: for distinct buffers and one grid, in groups of any size.
size_t Program::maxGroupSize(size_t kernel) {
  const Specialization usual{.overlappingArguments = 0, .zeroOffset = true, .smallIds = true};
  return static_cast<const Code &>(codeFor(kernel, usual, {})).maxBlockSize();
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

std::unique_ptr<driver::Version> Program::load(const KernelInfo &kernel, const Specialization &specialization) {
  return std::make_unique<Assemblies>(gpu_, kernel, store().get(kernel.name, specialization), globals().begin, store());
}

void Program::runNow(const driver::Command &command) { createQueue(gpu_)->run(command); }

} // namespace weft::cuda
