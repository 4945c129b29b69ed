// Loads, stores and atomics. Global memory takes any aligned integer. Local and private memory take only whole words.
#pragma once

#include "binary/kernel_code.h"

namespace llvm {
class Function;
}

namespace weftc {

struct MemorySizes {
  uint64_t privateBytes;
  uint32_t localWordBytes; ///< 8 if the kernel has 64-bit atomics there, and otherwise 4.
};

/// Accesses each element of a vector by itself. The GPU's compiler joins them again.
void splitVectorAccesses(llvm::Function &entry);

/// Turns each access into `ShaderOperation`s, and leaves no pointer. It comes after `placeObjects`.
MemorySizes lowerAccesses(llvm::Function &entry, uint64_t privateBytes, weft::Shader &shader);

} // namespace weftc
