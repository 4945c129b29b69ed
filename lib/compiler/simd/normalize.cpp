#include "compiler/simd/normalize.h"

#include "compiler/common/ir.h"
#include "compiler/common/optimizer.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace weftc {
namespace {

bool isIrreducible(Function &function) {
  ReversePostOrderTraversal<const Function *> blocks(&function);
  return containsIrreducibleCFG<const BasicBlock *>(blocks, LoopInfo(DominatorTree(function)));
}

} // namespace

void normalizeControlFlow(Function &function, Optimizer &optimizer) {
  // A hint holds for the work-item that executes it, which is not the same as for a whole tile.
  for (IntrinsicInst *hint : instructionsOf<IntrinsicInst>(function))
    if (hint->isAssumeLikeIntrinsic() && hint->use_empty()) hint->eraseFromParent();

  optimizer.run(function, "lower-switch");
  // A kernel with undefined behaviour ends; it must not run on into other code.
  for (UnreachableInst *end : instructionsOf<UnreachableInst>(function)) {
    createPlainReturn(*end->getParent());
    end->eraseFromParent();
  }
  EliminateUnreachableBlocks(function);
  // If a block branches to two entries of a cycle and fix-irreducible redirects one edge, it drops the other's phi
  // operands too. After this no block does.
  if (isIrreducible(function)) SplitAllCriticalEdges(function);
  optimizer.run(function, "mergereturn,fix-irreducible,loop-simplify,lcssa");
}

void createPlainReturn(BasicBlock &block) {
  bool isVoid = block.getParent()->getReturnType()->isVoidTy();
  ReturnInst::Create(block.getContext(), isVoid ? nullptr : ConstantInt::getTrue(block.getContext()), &block);
}

} // namespace weftc
