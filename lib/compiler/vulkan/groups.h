#pragma once

#include <cstdint>

namespace llvm {
class Function;
}

namespace weftc {

/// Lowers barriers, fences, ballots and shuffles. A sub-group of `width` is an aligned part of the GPU's subgroup.
void lowerGroupPrimitives(llvm::Function &entry, uint32_t width);

} // namespace weftc
