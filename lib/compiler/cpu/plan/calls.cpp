#include "compiler/cpu/plan/calls.h"

#include "compiler/common/builtin_library.h"
#include "compiler/common/inline_calls.h"
#include "compiler/common/integer_division.h"
#include "compiler/common/ir.h"
#include "compiler/common/optimizer.h"
#include "compiler/simd/widen_calls.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace weftc {
namespace {

/// A call saves and restores the vector registers, which a smaller function does not repay.
constexpr uint64_t minCalleeInstructions = 100;

/// Below this many instructions in all copies, inlining costs little compile time.
constexpr uint64_t minSavedInstructions = 4000;

bool isNumber(const Type *type) {
  return type->isFloatingPointTy() || (type->isIntegerTy() && type->getIntegerBitWidth() % 8 == 0);
}

bool onlyComputes(const Instruction &instruction) {
  const auto *call = dyn_cast<CallInst>(&instruction);
  if (call && !isa<IntrinsicInst>(call) && call->getCalledFunction()->isDeclaration()) return false;
  return !instruction.mayReadOrWriteMemory() &&
         (instruction.getType()->isVoidTy() || instruction.getType()->isIntegerTy() ||
          isNumber(instruction.getType())) &&
         none_of(instruction.operand_values(), [](const Value *operand) { return operand->getType()->isVectorTy(); });
}

/// Whether some call passes a constant that decides a branch, so that inlining would remove code.
bool foldsWithConstants(Function &function) {
  SetVector<const Value *> derived;
  for (User *user : function.users())
    if (auto *call = dyn_cast<CallInst>(user))
      for (Argument &parameter : function.args())
        if (isa<Constant>(call->getArgOperand(parameter.getArgNo()))) derived.insert(&parameter);
  for (size_t next = 0; next < derived.size(); next++) derived.insert_range(derived[next]->users());
  return any_of(derived, IsaPred<BranchInst, SwitchInst>);
}

/// Callees come before their callers.
void listCallees(Function &function, MapVector<Function *, uint64_t> &copies) {
  for (CallInst *call : instructionsOf<CallInst>(function))
    if (Function *callee = call->getCalledFunction();
        callee && !callee->isDeclaration() && !isBuiltin(callee->getName()) && !copies.contains(callee))
      listCallees(*callee, copies);
  copies[&function] = 0;
}

} // namespace

void keepLargeCalls(Function &kernel, Optimizer &optimizer) {
  MapVector<Function *, uint64_t> copies;
  listCallees(kernel, copies);
  copies[&kernel] = 1;
  for (auto &[caller, count] : reverse(copies))
    for (CallInst *call : instructionsOf<CallInst>(*caller))
      if (auto *callee = copies.find(call->getCalledFunction()); callee != copies.end())
        callee->second = SaturatingAdd(callee->second, count);

  SmallPtrSet<Function *, 32> flattened;
  for (auto [function, count] : copies) {
    if (count < 2 || !isNumber(function->getReturnType()) || !all_of(function->getFunctionType()->params(), isNumber))
      continue;
    inlineInto(*function, optimizer, flattened);
    uint64_t size = function->getInstructionCount();
    if (size < minCalleeInstructions ||
        (SaturatingMultiply(size, count) < minSavedInstructions && !function->hasFnAttribute(noInlineHintAttribute)) ||
        !all_of(instructions(*function), onlyComputes) || foldsWithConstants(*function))
      continue;
    optimizer.run(*function, "instcombine<no-verify-fixpoint>");
    guardDivisions(*function);
    function->addFnAttr(vectorCallAttribute);
    function->removeFnAttr(Attribute::AlwaysInline);
    function->addFnAttr(Attribute::NoInline);
    function->setDoesNotAccessMemory();
    function->setNotConvergent();
    for (User *user : function->users())
      if (auto *call = dyn_cast<CallInst>(user)) call->setNotConvergent();
  }
}

} // namespace weftc
