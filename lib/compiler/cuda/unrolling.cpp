#include "compiler/cuda/unrolling.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

using namespace llvm;

namespace weftc {
namespace {

constexpr std::pair<StringRef, StringRef> unrollingOptions[] = {
    {"unroll-max-count", "4"}, {"unroll-partial-threshold", "256"}, {"unroll-remainder", "true"}};

/// A GPU works on a vector element by element.
size_t scalarSize(const Loop &loop) {
  size_t size = 0;
  for (const BasicBlock *block : loop.blocks())
    for (const Instruction &instruction : *block) {
      const auto *vector = dyn_cast<FixedVectorType>(instruction.getType());
      size += vector && isa<BinaryOperator, CallInst>(instruction) ? vector->getNumElements() : 1;
    }
  return size;
}

/// Such an array is in memory, and moves to registers once the loop is unrolled in full.
bool indexesPrivateArray(const Loop &loop, ScalarEvolution &evolution) {
  for (BasicBlock *block : loop.blocks())
    for (Instruction &instruction : *block)
      if (Value *address = getLoadStorePointerOperand(&instruction))
        if (isa<AllocaInst>(getUnderlyingObject(address)) &&
            evolution.hasComputableLoopEvolution(evolution.getSCEV(address), &loop))
          return true;
  return false;
}

} // namespace

PreservedAnalyses LimitUnrolling::run(Function &function, FunctionAnalysisManager &analyses) {
  constexpr unsigned fewRounds = 4, longBody = 80, mostUnrolledRounds = 128, mostUnrolledSize = 8000;
  ScalarEvolution &evolution = analyses.getResult<ScalarEvolutionAnalysis>(function);
  for (Loop *loop : analyses.getResult<LoopAnalysis>(function).getLoopsInPreorder()) {
    if (hasUnrollTransformation(loop) != TM_Unspecified) continue;
    if (const uint64_t rounds = evolution.getSmallConstantTripCount(loop)) {
      if (loop->isInnermost() && rounds <= mostUnrolledRounds && rounds * scalarSize(*loop) <= mostUnrolledSize &&
          indexesPrivateArray(*loop, evolution))
        addStringMetadataToLoop(loop, "llvm.loop.unroll.count", rounds);
      continue;
    }
    const unsigned most = evolution.getSmallConstantMaxTripCount(loop);
    if ((most && most <= fewRounds) || !loop->isInnermost() || scalarSize(*loop) > longBody)
      loop->setLoopAlreadyUnrolled();
  }
  return PreservedAnalyses::all();
}

NvccUnrolling::NvccUnrolling() {
  for (auto [name, value] : unrollingOptions) cl::getRegisteredOptions()[name]->addOccurrence(0, name, value);
}

NvccUnrolling::~NvccUnrolling() {
  for (auto [name, value] : unrollingOptions) cl::getRegisteredOptions()[name]->reset();
}

} // namespace weftc
