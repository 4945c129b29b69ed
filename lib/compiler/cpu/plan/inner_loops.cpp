#include "compiler/cpu/plan/inner_loops.h"

#include "compiler/common/buffer_facts.h"
#include "compiler/common/ir.h"
#include "compiler/simd/widen_calls.h"

#include <llvm/Analysis/IVDescriptors.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>

using namespace llvm;

namespace weftc {
namespace {

/// The test for dependences is quadratic.
constexpr size_t maxLoopAccesses = 64;

/// Steps of up to this many elements become whole vectors and shuffles.
constexpr int64_t maxInterleavedElements = 4;

bool isCounterOrReduction(PHINode &phi, Loop &loop, PredicatedScalarEvolution &evolution) {
  InductionDescriptor counter;
  RecurrenceDescriptor reduction;
  return (!phi.getType()->isFloatingPointTy() &&
          InductionDescriptor::isInductionPHI(&phi, &loop, evolution, counter)) ||
         (RecurrenceDescriptor::isReductionPHI(&phi, &loop, reduction) && !reduction.hasExactFPMath());
}

} // namespace

InnerLoops::InnerLoops(Function &region)
    : dominators_(region), loops_(dominators_), noLibrary_(Triple()), library_(noLibrary_), assumptions_(region),
      evolution_(region, library_, assumptions_, dominators_, loops_) {}

std::optional<InnerLoops::Work> InnerLoops::vectorWork(BasicBlock &header, unsigned lanes) {
  Loop &loop = *loops_.getLoopFor(&header);
  if (!loop.isInnermost() || loop.getExitingBlock() != loop.getLoopLatch()) return std::nullopt;
  PredicatedScalarEvolution evolution(evolution_, loop);
  unsigned mostRounds = evolution_.getSmallConstantMaxTripCount(&loop);
  if (isa<SCEVCouldNotCompute>(evolution.getBackedgeTakenCount()) || (mostRounds && mostRounds < lanes) ||
      !all_of(header.phis(), [&](PHINode &phi) { return isCounterOrReduction(phi, loop, evolution); }))
    return std::nullopt;

  Work work;
  SmallVector<Instruction *> accesses;
  for (BasicBlock *block : loop.blocks())
    for (Instruction &instruction : *block) {
      Value *address = getLoadStorePointerOperand(&instruction);
      auto *call = dyn_cast<CallInst>(&instruction);
      if ((call && call->hasFnAttr(vectorCallAttribute)) || instruction.getType()->isVectorTy() ||
          instruction.isAtomic() || instruction.isVolatile() ||
          (address ? getLoadStoreType(&instruction)->isVectorTy() : instruction.mayReadOrWriteMemory()))
        return std::nullopt;
      if (!address) {
        work.operations += !isa<PHINode, GetElementPtrInst, BranchInst>(instruction);
        continue;
      }
      accesses.push_back(&instruction);
      if (loop.isLoopInvariant(address) && isa<StoreInst>(instruction)) return std::nullopt;
      const SCEVAddRecExpr *walk = loop.isLoopInvariant(address) ? nullptr : evolution.getAsAddRec(address);
      const auto *step = walk ? dyn_cast<SCEVConstant>(walk->getStepRecurrence(evolution_)) : nullptr;
      int64_t bytes = header.getDataLayout().getTypeStoreSize(getLoadStoreType(&instruction));
      bool isDense = loop.isLoopInvariant(address) ||
                     (step && std::abs(step->getAPInt().getSExtValue()) <= bytes * maxInterleavedElements);
      if (!isDense && isa<StoreInst>(instruction)) return std::nullopt;
      ++(isDense ? work.consecutiveAccesses : work.scatteredAccesses);
    }
  if (accesses.size() > maxLoopAccesses || carriesThroughMemory(accesses)) return std::nullopt;
  return work;
}

bool InnerLoops::leaps(const Instruction &access) {
  constexpr int64_t lineBytes = 64;
  Loop *loop = loops_.getLoopFor(access.getParent());
  if (!loop || getLoadStoreAddressSpace(&access) != GlobalSpace) return false;
  Value *address = access.getOperand(isa<StoreInst>(access) ? 1 : 0);
  if (loop->isLoopInvariant(address)) return false;
  std::optional<uint64_t> step = stepOf(address, *loop);
  return !step || *step >= lineBytes;
}

std::optional<uint64_t> InnerLoops::stepOf(Value *address, Loop &loop) {
  PredicatedScalarEvolution evolution(evolution_, loop);
  const SCEVAddRecExpr *walk = evolution.getAsAddRec(address);
  const auto *step = walk ? dyn_cast<SCEVConstant>(walk->getStepRecurrence(evolution_)) : nullptr;
  return step ? std::optional(step->getAPInt().abs().getZExtValue()) : std::nullopt;
}

/// A distance that is only known at run time is tested then.
bool InnerLoops::carriesThroughMemory(ArrayRef<Instruction *> accesses) {
  return any_of(make_filter_range(accesses, IsaPred<StoreInst>), [&](Instruction *store) {
    return any_of(make_filter_range(accesses, IsaPred<LoadInst>), [&](Instruction *load) {
      Value *written = getLoadStorePointerOperand(store), *read = getLoadStorePointerOperand(load);
      if (areInDifferentObjects(written, read) || written->getType() != read->getType()) return false;
      std::optional<APInt> distance =
          evolution_.computeConstantDifference(evolution_.getSCEV(written), evolution_.getSCEV(read));
      return distance && distance->isStrictlyPositive();
    });
  });
}

} // namespace weftc
