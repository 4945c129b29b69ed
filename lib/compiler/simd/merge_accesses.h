// Where lanes are far apart in memory, each access is a gather or a scatter. Neighbouring elements of one work-item are
// much cheaper as one record.
#pragma once

#include "compiler/simd/divergence.h"

namespace weftc {

class Optimizer;

/// On a loop that comes from unrolling: the original loop had about this many times as many rounds.
inline constexpr llvm::StringRef fewerRoundsProperty = "weft.fewer-rounds";

/// Unrolls the loops in which each work-item walks along a row of its own, so that several steps become neighbours. The
/// function is normalised, before and after; `ids` are the work-item's, x first.
void unrollRowWalks(llvm::Function &function, llvm::ArrayRef<Divergence::Seed> ids, Optimizer &optimizer);

/// Joins loads, or stores, of neighbouring elements within a block. Returns whether there were any.
bool mergeAccesses(llvm::Function &function, llvm::ArrayRef<Divergence::Seed> ids);

} // namespace weftc
