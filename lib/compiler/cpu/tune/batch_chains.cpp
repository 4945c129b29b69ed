#include "compiler/cpu/tune/batch_chains.h"

#include "compiler/cpu/target.h"

#include <llvm/ADT/IntEqClasses.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Function.h>
#include <llvm/IR/Instructions.h>

using namespace llvm;

namespace weftc {
namespace {

/// A few spills hide behind the arithmetic: the chains must need this many times the registers.
constexpr unsigned minOverload = 2;

/// Fewer chains side by side would wait on their latency for longer than the spills take.
constexpr unsigned minChainsInBatch = 4;

/// A batch loads and stores each of its values once, which shorter chains do not repay.
constexpr unsigned minStepsPerRegister = 4;

/// For the operands that chains share, and for what the rest of the loop keeps.
constexpr unsigned spareRegisters = 4;

/// Consecutive instructions that only compute. Those that are connected through their operands form a chain.
class ArithmeticRun {
public:
  ArithmeticRun(ArrayRef<Instruction *> steps, const Cpu &cpu) : steps_(steps), cpu_(cpu), chainOf_(steps.size()) {
    for (auto [index, step] : enumerate(steps)) {
      for (Value *operand : step->operand_values())
        if (auto found = indices_.find(operand); found != indices_.end()) chainOf_.join(index, found->second);
      indices_[step] = index;
    }
    chainOf_.compress();
  }

  void batchBefore(Instruction &end) const {
    SmallVector<unsigned> needs = registerNeeds();
    unsigned total = sum_of(needs);
    if (total < cpu_.vectorRegisters() * minOverload ||
        *max_element(needs) * minChainsInBatch > cpu_.vectorRegisters() || steps_.size() < total * minStepsPerRegister)
      return;

    // The batches are about equally large, so that none is left with too few chains.
    SmallVector<SmallVector<Instruction *>> batches(divideCeil(total, cpu_.vectorRegisters() - spareRegisters));
    SmallVector<unsigned> batchOf;
    for (unsigned before = 0; unsigned need : needs) {
      batchOf.push_back(before * batches.size() / (total + 1));
      before += need;
    }
    for (auto [index, step] : enumerate(steps_)) batches[batchOf[chainOf_[index]]].push_back(step);
    for (const auto &batch : batches)
      for (Instruction *step : batch) step->moveBefore(end.getIterator());
  }

private:
  unsigned registersFor(const Instruction &step) const {
    return step.getType()->isVectorTy()
               ? divideCeil(step.getDataLayout().getTypeStoreSize(step.getType()), cpu_.vectorBytes())
               : 0;
  }

  /// For each chain, the most registers that its results fill at one time.
  SmallVector<unsigned> registerNeeds() const {
    SmallVector<unsigned> most(chainOf_.getNumClasses()), current(most);
    SmallPtrSet<Value *, 32> live;
    auto keep = [&](Value *value) {
      auto found = indices_.find(value);
      if (found == indices_.end() || !live.insert(value).second) return;
      unsigned chain = chainOf_[found->second];
      most[chain] = std::max(most[chain], current[chain] += registersFor(*steps_[found->second]));
    };
    for (Instruction *step : steps_)
      if (any_of(step->users(), [&](User *user) { return !indices_.contains(user); })) keep(step);
    for (Instruction *step : reverse(steps_)) {
      if (live.erase(step)) current[chainOf_[indices_.lookup(step)]] -= registersFor(*step);
      for_each(step->operand_values(), keep);
    }
    return most;
  }

  ArrayRef<Instruction *> steps_;
  const Cpu &cpu_;
  DenseMap<Value *, unsigned> indices_;
  IntEqClasses chainOf_;
};

} // namespace

void batchChains(Function &function, const Cpu &cpu) {
  for (BasicBlock &block : function)
    for (SmallVector<Instruction *> run; Instruction &instruction : block) {
      if (!instruction.mayReadOrWriteMemory() && isSafeToSpeculativelyExecute(&instruction)) {
        run.push_back(&instruction);
        continue;
      }
      if (run.size() > cpu.vectorRegisters()) ArithmeticRun(run, cpu).batchBefore(instruction);
      run.clear();
    }
}

} // namespace weftc
