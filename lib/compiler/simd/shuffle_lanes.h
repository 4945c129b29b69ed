#pragma once

#include "compiler/simd/wide_values.h"

namespace llvm {
class TargetTransformInfo;
}

namespace weftc {

/// The element of a vector of i32 or i64 that the scalar `lanes` names, or the vector of those that the vector `lanes`
/// does. Lanes count modulo the width.
llvm::Value *shuffleLanes(llvm::Value *vector, llvm::Value *lanes, WideValues &values,
                          const llvm::TargetTransformInfo &target);

} // namespace weftc
