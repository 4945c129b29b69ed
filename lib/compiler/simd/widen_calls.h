// Calls that stay calls in vectorised code. The callee gets a version for the whole tile.
#pragma once

#include "compiler/simd/wide_values.h"

namespace weftc {

/// Marks a pure function of scalars that is not inlined, and that can be vectorised.
inline constexpr llvm::StringRef vectorCallAttribute = "weft.vector-call";

/// Calls a stub that takes each varying argument, and gives the result, as an array over the tile. The stub is still
/// the scalar code of one lane: the caller of `widen` must vectorise it in turn.
void widenCall(llvm::CallInst &call, WideValues &values);

/// The tile that a stub is for. Nothing for any other function.
std::optional<Tile> tileOfStub(const llvm::Function &function);

} // namespace weftc
