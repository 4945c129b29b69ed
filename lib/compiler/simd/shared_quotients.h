// Speculation on quotients such as `id / team`, which are the same for a whole vector except where it crosses a
// multiple of the divisor. As uniform values they keep loops uniform and addresses consecutive.
#pragma once

#include "compiler/simd/divergence.h"

namespace weftc {

/// A quick test that spares the analysis where there is nothing to find.
bool mayBeSharedQuotient(const llvm::Instruction &instruction);

/// Moves such quotients to the start of a region, each behind a `Marker::Shared`, and computes remainders from them.
/// Returns the longest row of work-items in which they are likely to be the same, or zero if there are none.
unsigned markSharedQuotients(llvm::Function &region, llvm::ArrayRef<Divergence::Seed> ids, unsigned lanes);

/// Makes a tile return false at its start unless the marked values are the same in each row. Returns whether there are
/// any.
bool assumeSharedQuotients(llvm::Function &tile);

/// For code that must not refuse.
void forgetSharedQuotients(llvm::Function &tile);

} // namespace weftc
