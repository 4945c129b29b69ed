// What the Level Zero driver and the SPIR-V from weftc agree on.
//
// A kernel keeps its name and its arguments, but for images and samplers, which are 64-bit integers as launch_abi.h
// says. An image of the GPU's driver follows them for each of `KernelCode::textures`, and a `Level0Launch` comes last.
#pragma once

#include <array>
#include <cstdint>

namespace weft::abi {

/// Passed as a `ulong16`. Level Zero has no number of dimensions, no smaller groups at the edges, and a global offset
/// only as an experimental extension.
struct alignas(128) Level0Launch {
  std::array<uint64_t, 3> globalSize, globalOffset, localSize;
  std::array<uint64_t, 3> firstGroup; ///< Of this grid, if the range takes several.
  uint64_t dimensions;
  uint64_t globals; ///< See `Module::globalBytes`.
};

} // namespace weft::abi
