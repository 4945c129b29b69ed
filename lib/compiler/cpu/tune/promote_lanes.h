#pragma once

namespace llvm {
class Function;
}

namespace weftc {

/// Integer promotion for vectors of `lanes` masks, bytes or shorts: they are computed in 32-bit lanes.
///
/// Without AVX-512, changing the width of lanes takes several shuffles. LLVM does that for each mask that crosses a
/// block, and for each byte that is cut out of a word.
void promoteLanes(llvm::Function &function, unsigned lanes);

} // namespace weftc
