// ptxas unrolls each loop of unknown length again, whatever LLVM has done and knows. These keep the two together near
// what nvcc and ptxas do.
#pragma once

#include <llvm/IR/PassManager.h>

namespace weftc {

/// Forbids both to unroll a loop of unknown length that has few rounds, an inner loop or a long body, unless the source
/// asks for it. Has LLVM unroll a loop of known length in full if it indexes a private array. It runs before LLVM
/// unrolls, and after.
struct LimitUnrolling : llvm::PassInfoMixin<LimitUnrolling> {
  static llvm::PreservedAnalyses run(llvm::Function &function, llvm::FunctionAnalysisManager &analyses);
};

/// While it lives, LLVM unrolls the other loops by four. It has only global options for
/// that.
class NvccUnrolling {
public:
  NvccUnrolling();
  NvccUnrolling(const NvccUnrolling &) = delete;
  NvccUnrolling &operator=(const NvccUnrolling &) = delete;
  ~NvccUnrolling();
};

} // namespace weftc
