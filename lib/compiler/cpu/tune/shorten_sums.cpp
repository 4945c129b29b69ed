#include "compiler/cpu/tune/shorten_sums.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;

namespace weftc {
namespace {

/// Shorter chains overlap with other work anyway.
constexpr unsigned minDepth = 8;

bool isVectorSum(const Value *value) {
  const auto *sum = dyn_cast<BinaryOperator>(value);
  return sum && sum->getOpcode() == Instruction::Add && sum->getType()->isVectorTy();
}

bool isPartialSum(const Value *value) {
  if (!isVectorSum(value) || !value->hasOneUse() || !isVectorSum(value->user_back())) return false;
  return cast<Instruction>(value)->getParent() == cast<Instruction>(value->user_back())->getParent();
}

SmallVector<Value *> termsOf(Instruction &sum) {
  SmallVector<Value *> terms, pending(sum.operand_values());
  while (!pending.empty()) {
    Value *next = pending.pop_back_val();
    if (isPartialSum(next))
      append_range(pending, cast<Instruction>(next)->operand_values());
    else
      terms.push_back(next);
  }
  return terms;
}

/// The code generator would move a constant that it can see to the end again.
Value *disguised(IRBuilder<> &builder, Value *term) {
  Constant *element = isa<Constant>(term) ? cast<Constant>(term)->getSplatValue() : nullptr;
  if (!element) return term;
  auto *place = new GlobalVariable(*builder.GetInsertBlock()->getModule(), element->getType(), false,
                                   GlobalValue::PrivateLinkage, element);
  return builder.CreateVectorSplat(cast<VectorType>(term->getType())->getElementCount(),
                                   builder.CreateLoad(element->getType(), place));
}

} // namespace

void shortenSums(Function &function) {
  for (BasicBlock &block : function) {
    DenseMap<const Value *, unsigned> depths;
    auto record = [&](Value *value) {
      unsigned depth = 0;
      for (Value *operand : cast<User>(value)->operand_values()) depth = std::max(depth, depths.lookup(operand) + 1);
      return depths[value] = depth;
    };
    SmallVector<WeakTrackingVH> replaced;
    for (Instruction &instruction : block) {
      if (record(&instruction) < minDepth || !isVectorSum(&instruction) || isPartialSum(&instruction)) continue;
      SmallVector<Value *> terms = termsOf(instruction);
      if (terms.size() < 3) continue;
      std::ranges::sort(terms, {}, [&](Value *term) { return depths.lookup(term); });
      IRBuilder<> builder(&instruction);
      Value *sum = disguised(builder, terms[0]);
      for (Value *term : drop_begin(terms)) record(sum = builder.CreateAdd(sum, disguised(builder, term)));
      instruction.replaceAllUsesWith(sum);
      replaced.emplace_back(&instruction);
    }
    RecursivelyDeleteTriviallyDeadInstructions(replaced);
  }
}

} // namespace weftc
