// Host code that depends on the instruction set. This folder has one file for each.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace weft::processor {

/// Tells the core that this thread is spinning.
void pause();

/// Round to nearest, keep denormals, and trap on nothing.
bool hasDefaultFloatControls();

/// Calls `function(argument)` with those controls, on the stack that ends at `top`. The thread then has its own
/// controls and exception flags again. swapcontext would cost two system calls. Debuggers can walk from one stack to
/// the other.
void runKernel(void *argument, void (*function)(void *), std::byte *top);

/// What a built-in kernel needs to know to choose its tiles.
struct Vectors {
  uint32_t bytes = 0, registers = 0;
  /// Instructions that multiply small matrices of these types.
  bool multipliesBytes = false, multipliesBfloats = false;
  /// Instructions for the dot product of four bytes, with operands of the same sign and of different signs.
  bool dotsAlikeBytes = false, dotsMixedBytes = false;
};

/// The name under which weftc compiles for this machine. `wanted` is a CPU that the user has named, or empty.
std::string targetName(std::string_view wanted);

/// For a result of `targetName`.
Vectors vectorsOf(std::string_view target);

/// All that decides which code weftc makes for the empty name. It is the same on each core.
std::string fingerprint();

struct Model {
  std::string name, vendor;
  uint32_t vendorId = 0; ///< On the PCI bus.
  uint32_t megahertz = 0;
  uint64_t cacheBytes = 0; ///< Of the last level.
};

Model identify();

/// Whether a target's dot product of `bfloat16` pairs does more work in a cycle than its multiply-add.
bool hasFastBfloatDot(std::string_view target, const Model &model);

} // namespace weft::processor
