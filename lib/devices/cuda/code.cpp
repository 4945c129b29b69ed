#include "devices/cuda/code.h"

#include "devices/common/grids.h"
#include "devices/common/specialize.h"
#include "devices/cuda/image.h"
#include "devices/cuda/transfers.h"

#include <bit>

namespace weft::cuda {
namespace {

OwnedModule loadModule(Gpu &gpu, const KernelInfo &kernel, const KernelCode &code, bool fitsAnyBlock,
                       driver::CodeStore &store) {
  std::array<char, 4096> errors{}, remarks{};
  std::vector<JitOption> options;
  std::vector<void *> values;
  auto set = [&](JitOption option, uintptr_t value) {
    options.push_back(option);
    values.push_back(std::bit_cast<void *>(value));
  };
  set(JitOption::ErrorLog, addressOf(errors.data()));
  set(JitOption::ErrorLogBytes, errors.size() - 1);
  set(JitOption::OptimizationLevel, code.assembler.optimizationLevel);
  if (code.assembler.isVerbose) {
    set(JitOption::Verbose, 1);
    set(JitOption::InfoLog, addressOf(remarks.data()));
    set(JitOption::InfoLogBytes, remarks.size() - 1);
  }
  size_t registers = code.assembler.maxRegisters ? code.assembler.maxRegisters : SIZE_MAX;
  if (fitsAnyBlock) registers = std::min<size_t>(registers, abi::registersInBlock / abi::maxBlockSize);
  if (registers != SIZE_MAX) set(JitOption::MaxRegisters, registers);
  try {
    OwnedModule module(gpu, "load the code", api().moduleLoadDataEx, code.image.c_str(), options.size(), options.data(),
                       values.data());
    store.addToLog(remarks.data());
    return module;
  } catch (const Error &error) {
    store.addToLog(errors.data());
    fail(error.code(), "kernel {}: {} {}", kernel.name, error.what(), errors.data());
  }
}

} // namespace

Code::Code(Gpu &gpu, const KernelInfo &kernel, const KernelCode &generated, Address globals, bool fitsAnyBlock,
           driver::CodeStore &store)
    : gpu_(gpu), kernel_(kernel), globals_(globals), reservedSharedBytes_(generated.scratchFixed),
      textures_(generated.textures), module_(loadModule(gpu, kernel, generated, fitsAnyBlock, store)) {
  Current current(gpu);
  std::string entry = abi::cudaEntryName(kernel.name);
  check(api().moduleGetFunction(&function_, module_.get(), entry.c_str()), "find the kernel in its code");
  check(api().funcGetAttribute(&maxBlockSize_, FunctionAttribute::MaxThreads, function_), "inspect the kernel");
  check(api().funcSetAttribute(function_, FunctionAttribute::MaxDynamicSharedBytes,
                               gpu.attribute(DeviceAttribute::MaxOptInSharedBytes)),
        "allow the kernel all shared memory");
  if (kernel.prints) fetchStrings(entry);
}

void Code::fetchStrings(const std::string &entry) {
  size_t size = 0;
  Result result = api().moduleGetGlobal(&stringsAddress_, &size, module_.get(), (entry + abi::stringsSuffix).c_str());
  // Every call of printf was dead code.
  if (result == Result::NotFound) return;
  check(result, "find the kernel's strings");
  strings_.resize(size);
  copyNow(gpu_, addressOf(strings_.data()), stringsAddress_, size);
}

const char *Code::stringAt(Address address) const {
  return address - stringsAddress_ < strings_.size() ? &strings_[address - stringsAddress_] : nullptr;
}

uint64_t Code::bestBlockSize(uint64_t localBytes, uint64_t limit) const {
  Current current(gpu_);
  int blocks = 0, threads = 0;
  check(api().occupancyMaxPotentialBlockSize(&blocks, &threads, function_, nullptr, reservedSharedBytes_ + localBytes,
                                             static_cast<int>(limit)),
        "choose a local size");
  return threads;
}

std::vector<const Image *> Code::sampledImages(const driver::Launch &launch) const {
  std::vector<const Image *> images;
  for (const Texture &texture : textures_)
    if (const auto *image = static_cast<const Image *>(launch.images[texture.image]);
        !std::ranges::count(images, image))
      images.push_back(image);
  return images;
}

void Code::enqueue(const driver::Launch &launch, StreamHandle stream, Address printRecords) const {
  const driver::Range &range = launch.range;
  abi::GpuLaunch header = driver::describeRange(range, globals_, printRecords);
  SmallVector<void *, 24> parameters;
  parameters.append(&header);
  for (const ArgumentInfo &argument : kernel_.arguments)
    if (argument.size) parameters.append(const_cast<std::byte *>(launch.arguments.begin() + argument.offset));
  std::vector<TextureHandle> textures;
  textures.reserve(textures_.size());
  for (auto [image, sampler] : textures_)
    parameters.append(&textures.emplace_back(static_cast<const Image *>(launch.images[image])->texture(sampler)));

  driver::forEachGrid(range, maxGridSize, [&](const driver::Grid &grid) {
    const auto &[first, count, size] = grid;
    header.firstGroup = first;
    check(api().launchKernel(function_, count[0], count[1], count[2], size[0], size[1], size[2],
                             reservedSharedBytes_ + launch.localBytes, stream, parameters.begin(), nullptr),
          "launch a kernel");
  });
}

} // namespace weft::cuda
