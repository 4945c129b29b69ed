// What the CUDA driver and the PTX from weftc agree on. Like launch_abi.h, it may change between releases.
//
// A kernel's first parameter is a `GpuLaunch`. Each argument that has a size follows as a parameter of its own, with
// the bytes that it has in the argument block. A texture object for each of `KernelCode::textures` comes last. Shared
// memory is all dynamic: `KernelCode::scratchFixed` bytes of the compiler's own, then local memory.
#pragma once

#include "binary/gpu_abi.h"

#include <string>
#include <string_view>

namespace weft::abi {

inline constexpr uint32_t warpSize = 32;
inline constexpr uint32_t maxBlockSize = 1024, registersInBlock = 65536;

/// The most that `KernelCode::scratchFixed` can be: room for a null pointer, and for the work-group functions.
inline constexpr uint64_t maxReservedSharedBytes = alignment + maxBlockSize * sizeof(uint64_t);

/// The name of a kernel's entry. PTX allows fewer characters in a name than OpenCL C.
std::string cudaEntryName(std::string_view kernel);

/// A kernel that prints has all its strings in one variable, whose name is the entry's and this.
inline constexpr const char *stringsSuffix = "$strings";

} // namespace weft::abi
