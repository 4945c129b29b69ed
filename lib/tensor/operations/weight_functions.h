// OpenCL C that reads weights of each type, for the kernels of window_kernels.h and winograd_kernel.h.
#pragma once

#include "weft/dtype.h"

#include <string>

namespace weft::tensor::detail {

/// `Weight`, `Vector`, and what the packed kernel does with them. A pair of bytes is widened to two `short`s. LLVM
/// makes one instruction of TIMES: `pmaddwd`, or with the addition `vpdpwssd`.
std::string pairFunctions(DType weight);

/// The same for four bytes. Weft makes one instruction of the dot products of all lanes.
std::string quadFunctions(DType input, DType weight, int64_t width);

/// The same for reals.
std::string realFunctions(DType weight, int64_t width, int64_t part);

/// A part is 16 bytes of a vector. EVENS and ODDS take those elements of each part of two vectors.
std::string partFunctions(int64_t width, int64_t part);

} // namespace weft::tensor::detail
