// What kernels for CUDA and for Vulkan are told of their launch. Like launch_abi.h, it may change between releases.
#pragma once

#include "binary/launch_abi.h"

namespace weft::abi {

/// All groups of a grid have one size, and a grid's size is limited, so a range may take several grids.
struct GpuLaunch {
  std::array<uint64_t, 3> globalSize;
  std::array<uint64_t, 3> globalOffset;
  std::array<uint64_t, 3> localSize; ///< As it was enqueued. This grid's groups may be smaller.
  std::array<uint64_t, 3> groupCount;
  std::array<uint64_t, 3> firstGroup; ///< The id of this grid's first group.
  uint64_t dimensions;
  uint64_t globals; ///< See `Module::globalBytes`.
  /// Zeroed memory for printf: a 64-bit count of the bytes that were asked for, then `printRecordBytes` for records. A
  /// record is its 64-bit size, then the format and each argument as a `PrintArgument` that ends with the last 8 bytes
  /// in use.
  uint64_t printRecords;
};

inline constexpr uint64_t printRecordBytes = 16 << 20;

} // namespace weft::abi
