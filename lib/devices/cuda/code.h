#pragma once

#include "binary/cuda_abi.h"
#include "devices/common/code_store.h"
#include "devices/cuda/gpu.h"
#include "devices/driver.h"

namespace weft::cuda {

class Image;

/// What every GPU from compute capability 7.0 on allows.
inline constexpr Extent maxGridSize{(uint64_t{1} << 31) - 1, 65535, 65535};
inline constexpr uint64_t maxBlockDepth = 64;

/// One version of a kernel, loaded on a GPU.
class Code : public driver::Code {
public:
  /// With `fitsAnyBlock`, it is held to the registers that the largest block leaves each thread. What the
  /// assembler says goes into the log of `store`.
  Code(Gpu &gpu, const KernelInfo &kernel, const KernelCode &generated, Address globals, bool fitsAnyBlock,
       driver::CodeStore &store);

  const KernelInfo &kernel() const { return kernel_; }
  uint64_t maxBlockSize() const { return maxBlockSize_; }

  /// The size of block, up to `limit`, with which most threads are resident.
  uint64_t bestBlockSize(uint64_t localBytes, uint64_t limit) const;

  /// The host's copy of a string that a printf record points to, or null.
  const char *stringAt(Address address) const;

  /// The images that the launch reads through the texture units.
  std::vector<const Image *> sampledImages(const driver::Launch &launch) const;

  /// Launches as many grids as the range takes. The GPU's context must be current.
  void enqueue(const driver::Launch &launch, StreamHandle stream, Address printRecords = 0) const;

private:
  void fetchStrings(const std::string &entry);

  Gpu &gpu_;
  const KernelInfo &kernel_;
  const Address globals_;
  const uint64_t reservedSharedBytes_;
  const std::vector<Texture> textures_;
  OwnedModule module_;
  FunctionHandle function_ = nullptr;
  int maxBlockSize_ = 0;
  Address stringsAddress_ = 0;
  std::string strings_;
};

} // namespace weft::cuda
