#pragma once

#include "devices/cuda/code.h"
#include "devices/cuda/transfers.h"

namespace weft::cuda {

/// Runs kernels that call printf on one stream, and prints their records. One thread at a time may use it.
class Printer {
public:
  Printer(Gpu &gpu, StreamHandle stream, Transfers &transfers) : gpu_(gpu), stream_(stream), transfers_(transfers) {}

  /// Returns when the kernel has ended and its text is on standard output. The GPU's context must be current.
  /// False if some records did not fit.
  bool run(const Code &code, const driver::Launch &launch);

private:
  std::vector<uint64_t> download(uint64_t offset, uint64_t size);

  Gpu &gpu_;
  const StreamHandle stream_;
  Transfers &transfers_;
  std::unique_ptr<driver::Memory> records_;
};

} // namespace weft::cuda
