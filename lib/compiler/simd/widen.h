#pragma once

#include "compiler/simd/remarks.h"
#include "compiler/simd/tile.h"
#include "compiler/simd/vector_unit.h"

namespace llvm {
class Function;
class TargetTransformInfo;
} // namespace llvm

namespace weftc {

/// Makes a function with the same signature that does for a whole tile what the linearised, normalised `scalar` does
/// for one work-item. No marker is left in it. `remarks` grows.
/// An instruction that has no vector form runs lane by lane, so any function can be widened.
llvm::Function *widen(llvm::Function &scalar, Tile tile, const VectorUnit &unit,
                      const llvm::TargetTransformInfo &target, Remarks &remarks);

} // namespace weftc
