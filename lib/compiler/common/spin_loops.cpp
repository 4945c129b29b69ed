#include "compiler/common/spin_loops.h"

#include "compiler/common/ir.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/PatternMatch.h>

using namespace llvm;

namespace weftc {
namespace {

bool isSharedRead(const LoadInst &load) { return !load.isSimple() && load.getPointerAddressSpace() != PrivateSpace; }

/// Whether `start`, or anything in the loop that it is computed from, satisfies `test`.
bool derivesFrom(Value *start, const Loop &loop, function_ref<bool(Instruction &)> test) {
  SetVector<Value *> sources;
  sources.insert(start);
  for (size_t next = 0; next < sources.size(); next++) {
    auto *instruction = dyn_cast<Instruction>(sources[next]);
    if (!instruction || !loop.contains(instruction)) continue;
    if (test(*instruction)) return true;
    sources.insert_range(instruction->operand_values());
  }
  return false;
}

bool changesInLoop(Value *value, const Loop &loop) {
  return derivesFrom(value, loop, [](Instruction &source) {
    return isa<PHINode>(source) || source.isAtomic() || source.isVolatile();
  });
}

/// Retrying an exchange with a fresh expected value is lock-free: some work-item succeeds in each round.
bool isRetry(Instruction &instruction, const Loop &loop) {
  auto *exchange = dyn_cast<AtomicCmpXchgInst>(&instruction);
  return exchange && changesInLoop(exchange->getCompareOperand(), loop);
}

/// Whether each round reads the same address, and may find the same value until another work-item acts.
bool polls(Instruction &instruction, const Loop &loop, bool loopRetries) {
  if (auto *load = dyn_cast<LoadInst>(&instruction))
    return isSharedRead(*load) && !loopRetries && !changesInLoop(load->getPointerOperand(), loop);
  if (auto *exchange = dyn_cast<AtomicCmpXchgInst>(&instruction))
    return !isRetry(instruction, loop) && !changesInLoop(exchange->getPointerOperand(), loop);
  auto *update = dyn_cast<AtomicRMWInst>(&instruction);
  if (!update) return false;
  bool counts = (update->getOperation() == AtomicRMWInst::Add || update->getOperation() == AtomicRMWInst::Sub) &&
                !PatternMatch::match(update->getValOperand(), PatternMatch::m_Zero());
  return !counts && !changesInLoop(update->getPointerOperand(), loop);
}

bool spins(const Loop &loop, const LoopInfo &loops) {
  bool retries = any_of(loop.blocks(), [&](BasicBlock *block) {
    return loops.getLoopFor(block) == &loop && any_of(*block, [&](Instruction &step) { return isRetry(step, loop); });
  });
  // Any branch counts, not only an exit: a flag that it sets may end the loop.
  return any_of(loop.blocks(), [&](BasicBlock *block) {
    return derivesFrom(block->getTerminator(), loop, [&](Instruction &source) {
      return loops.getLoopFor(source.getParent()) == &loop && polls(source, loop, retries);
    });
  });
}

} // namespace

bool mayPollMemory(Function &kernel) {
  return any_of(reachableFrom(kernel), [](GlobalObject *object) {
    auto *function = dyn_cast<Function>(object);
    if (!function) return false;
    StringRef name = function->getName();
    if (function->isDeclaration()) return name.contains("atom") && !name.contains("_inc") && !name.contains("_dec");
    return any_of(instructionsOf<LoadInst>(*function), [](LoadInst *load) { return isSharedRead(*load); });
  });
}

bool hasSpinLoop(Function &function) {
  DominatorTree dominators(function);
  LoopInfo loops(dominators);
  return any_of(loops.getLoopsInPreorder(), [&](Loop *loop) { return spins(*loop, loops); });
}

} // namespace weftc
