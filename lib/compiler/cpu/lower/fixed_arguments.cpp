#include "compiler/cpu/lower/fixed_arguments.h"

#include "compiler/common/ir.h"
#include "compiler/simd/widen_calls.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace weftc {
namespace {

bool shapesCode(const Use &use, const LoopInfo &loops) {
  const auto *user = cast<Instruction>(use.getUser());
  if (user->isIntDivRem() || user->isShift()) return use.getOperandNo() == 1;
  if (user->getOpcode() == Instruction::Mul) return !isa<Constant>(user->getOperand(1 - use.getOperandNo()));
  const Loop *loop = loops.getLoopFor(user->getParent());
  return user->isTerminator() && loop && loop->isLoopExiting(user->getParent());
}

bool shapesCode(Argument &argument, const LoopInfo &loops) {
  SetVector<Value *> derived;
  derived.insert(&argument);
  for (size_t next = 0; next < derived.size(); next++)
    for (const Use &use : derived[next]->uses()) {
      if (shapesCode(use, loops)) return true;
      if (isa<BinaryOperator, CastInst, ICmpInst, MinMaxIntrinsic, PHINode>(use.getUser()) &&
          use.getUser()->getType()->isIntegerTy())
        derived.insert(use.getUser());
    }
  return false;
}

} // namespace

bool mayBeRearranged(Function &kernel) {
  return any_of(instructions(kernel), [](Instruction &step) {
    auto *call = dyn_cast<CallInst>(&step);
    if (call && call->hasFnAttr(vectorCallAttribute) && mayBeRearranged(*call->getCalledFunction())) return true;
    return isa<FPMathOperator>(step) && (step.hasAllowReassoc() || step.hasAllowReciprocal() ||
                                         step.hasNoSignedZeros() || step.hasAllowContract() || step.hasApproxFunc());
  });
}

std::vector<uint32_t> findShapingArguments(Function &kernel) {
  DominatorTree dominators(kernel);
  LoopInfo loops(dominators);
  std::vector<uint32_t> found;
  for (Argument &argument : kernel.args())
    if (argument.getType()->isIntegerTy() && shapesCode(argument, loops)) found.push_back(argument.getArgNo());
  return found;
}

void fixArguments(Function &kernel, ArrayRef<weft::FixedArgument> arguments) {
  for (auto [index, value] : arguments)
    kernel.getArg(index)->replaceAllUsesWith(ConstantInt::get(kernel.getArg(index)->getType(), value));
}

} // namespace weftc
