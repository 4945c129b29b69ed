// What the CPU driver and the code from weftc agree on. Machine code is tied to the compiler build that made it, so
// this may change between releases.
#pragma once

#include "binary/service_abi.h"

#include <array>
#include <cstddef>
#include <cstdint>

namespace weft::abi {

/// Of local memory, scratch memory, the block of program-scope variables and each `local` argument: sizeof(long16).
/// Local and scratch memory also have margins of this size, which a vector may overlap.
inline constexpr size_t alignment = 128;

/// Scratch memory is sized for this many work-items more than a group has, which leaves room to pad its arrays.
inline constexpr uint64_t scratchPadding = 32;

/// One argument of printf after the format. Scalars have had C's default promotions; vectors have not.
struct PrintArgument {
  enum class Kind : uint32_t { Integer, Float, Pointer };
  Kind kind;
  uint16_t elementBytes;
  uint16_t elements;
  std::array<std::byte, 128> data;
};

/// Returns printf's result. Several threads call it at once.
using Print = int32_t (*)(void *sink, const char *format, const PrintArgument *arguments, uint32_t count);

/// Where an image's pixels are. The layers of an array, 1-D or 2-D, are `slicePitch` apart. lib/kernel/primitives.h has
/// the same structure.
struct Image {
  std::byte *pixels;
  uint64_t rowPitch, slicePitch;
  int32_t width, height, depth, layers; ///< 1 where the image has no such dimension.
  uint64_t surface = 0; ///< One more than the CUDA surface object that gets each write too, if there is one.
  int64_t levels = 1;   ///< Of a mipmapped image. The further ones follow this structure.
};

/// An image argument is the address of its `Image`, with its `formatTag` in the bits from this one up.
inline constexpr unsigned imageTagShift = 48;

/// The low bytes of the channel order and of the channel data type, whose high bytes are all 0x10. Never zero.
constexpr uint16_t formatTag(uint32_t order, uint32_t type) { return (order & 0xFF) << 8 | (type & 0xFF); }

/// The parts of a sampler's bits.
enum SamplerBits : uint32_t {
  NormalizedCoordinates = 1,
  ClampToEdge = 2,
  ClampToBorder = 4,
  Repeat = 6,
  MirroredRepeat = 8,
  AddressingMask = 14,
  LinearFilter = 0x20,
  LinearBetweenLevels = 0x40,
};

/// The rest of a sampler's bits, which are zero unless it limits the level of detail.
inline uint64_t lodBits(float least, float most) {
  auto fixed = [](float lod) { return static_cast<uint64_t>((lod > 0 ? lod < 32 ? lod : 32 : 0) * 0x1p16F); };
  return fixed(least) << 16 | fixed(32 - most) << 40;
}

struct Checks;

/// Shared by all threads of a launch, and constant during it. Unused dimensions have size 1 and offset 0.
struct Launch {
  std::array<uint64_t, 3> globalSize;
  std::array<uint64_t, 3> globalOffset;
  std::array<uint64_t, 3> localSize;  ///< The last group in a dimension is smaller if this does not divide the size.
  std::array<uint64_t, 3> groupCount; ///< Rounded up.
  uint64_t dimensions;
  uint64_t localBytes;   ///< All local memory: the kernel's variables, then its arguments.
  uint64_t scratchBytes; ///< See `KernelCode::scratchBytes`.
  /// Laid out as `ArgumentInfo` says. A buffer is its address; a `local` argument is its offset in local memory, at or
  /// after `KernelInfo::localBytes`; an image is as `imageTagShift` says; a sampler is its CLK_* bits.
  const std::byte *arguments;
  std::byte *globals; ///< See `Module::globalBytes`.
  Print print;
  void *printSink;
  Serve serve;
  void *caller;
  Checks *checks; ///< Only in checked mode, where each thread has its own launch.
};

/// Runs groups `first` up to but not including `last`, numbered with x fastest; there is at least one. `local` and
/// `scratch` belong to the calling thread and need no initial contents. The code expects the default floating-point
/// control register, and may use megabytes of stack.
using Entry = void (*)(const Launch *launch, std::byte *local, std::byte *scratch, uint64_t first, uint64_t last);

/// A kernel's shared object exports its `Entry` under this prefix and the kernel's name.
inline constexpr const char *entryPrefix = "weft.";

} // namespace weft::abi
