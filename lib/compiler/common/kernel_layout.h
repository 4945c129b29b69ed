// Where a kernel's arguments and local variables lie. The metadata and the generated code both come from here.
#pragma once

#include <llvm/ADT/SmallVector.h>

#include <cstdint>

namespace llvm {
class Function;
class GlobalVariable;
} // namespace llvm

namespace weftc {

/// Of a module that keeps its source. Stored program binaries have it. Each operand is a pair of strings: the text and
/// the options.
inline constexpr const char *sourcesMetadata = "weft.sources";

struct ArgumentSlot {
  uint32_t offset;
  uint32_t size;
};

/// One slot for each argument, in the argument block.
llvm::SmallVector<ArgumentSlot> argumentSlots(const llvm::Function &kernel);

/// Zero if the kernel names none. Throws for a size that no target has.
uint32_t requiredSubGroupSize(const llvm::Function &kernel);

/// The room that a `local` variable takes. Each is padded to the full alignment, so their order does not matter.
uint64_t localFootprint(const llvm::GlobalVariable &variable);

} // namespace weftc
