#include "compiler/cpu/tune/exit_values.h"

#include "compiler/common/ir.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

using namespace llvm;

namespace weftc {
namespace {

/// A vector that gains the same step in all lanes in each round, and that nothing in the loop needs.
struct Counter {
  PHINode *phi;
  BinaryOperator *next;
  Value *start, *step;
};

SmallVector<Counter> idleCounters(const Loop &loop) {
  SmallVector<Counter> found;
  for (PHINode &phi : loop.getHeader()->phis()) {
    Counter counter{&phi};
    auto isIdle = [&](User *user) {
      return user == &phi || user == counter.next || !loop.contains(cast<Instruction>(user));
    };
    if (phi.getType()->isVectorTy() && matchSimpleRecurrence(&phi, counter.next, counter.start, counter.step) &&
        counter.next->getOpcode() == Instruction::Add && loop.contains(counter.next) &&
        loop.isLoopInvariant(counter.step) && getSplatValue(counter.step) && all_of(phi.users(), isIdle) &&
        all_of(counter.next->users(), isIdle))
      found.push_back(counter);
  }
  return found;
}

/// The counter's steps so far, before and after that of this round.
std::pair<Value *, Value *> createSums(const Counter &counter) {
  Value *step = getSplatValue(counter.step);
  PHINode *sum = IRBuilder<>(counter.phi).CreatePHI(step->getType(), 2);
  Value *next = BinaryOperator::CreateAdd(sum, step, "", counter.phi->getParent()->getFirstInsertionPt());
  for (auto [value, block] : zip(counter.phi->incoming_values(), counter.phi->blocks()))
    sum->addIncoming(value == counter.next ? next : Constant::getNullValue(step->getType()), block);
  return {sum, next};
}

/// All uses of `value` outside its loop are phis in blocks that only the loop leads to.
void computeAtExits(Instruction &value, Value *start, Value *sum, const Loop &loop) {
  for (User *user : SmallSetVector<User *, 4>(from_range, value.users())) {
    auto *exit = dyn_cast<PHINode>(user);
    if (!exit || loop.contains(exit) || !exit->hasConstantValue()) continue;
    IRBuilder<> builder(&*exit->getParent()->getFirstInsertionPt());
    replaceAndErase(*exit, builder.CreateAdd(start, builder.CreateVectorSplat(lengthOf(start), sum)));
  }
}

} // namespace

void rewriteExitValues(Function &function) {
  DominatorTree dominators(function);
  LoopInfo loops(dominators);
  for (Loop *loop : loops.getLoopsInPreorder()) {
    if (!loop->isInnermost()) continue;
    const SmallVector<Counter> counters = idleCounters(*loop);
    if (counters.empty()) continue;
    formDedicatedExitBlocks(loop, &dominators, &loops, nullptr, false);
    formLCSSA(*loop, dominators, &loops, nullptr);
    SmallDenseMap<Value *, std::pair<Value *, Value *>> sums;
    for (const Counter &counter : counters) {
      auto [entry, isNew] = sums.try_emplace(counter.step);
      if (isNew) entry->second = createSums(counter);
      computeAtExits(*counter.phi, counter.start, entry->second.first, *loop);
      computeAtExits(*counter.next, counter.start, entry->second.second, *loop);
      RecursivelyDeleteDeadPHINode(counter.phi);
    }
  }
}

} // namespace weftc
