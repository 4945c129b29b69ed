#include "compiler/cuda/unrolling.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

using namespace llvm;

namespace weftc {
namespace {

constexpr std::pair<StringRef, StringRef> unrollingOptions[] = {{"unroll-max-count", "4"},
                                                                {"unroll-partial-threshold", "150"}};

} // namespace

PreservedAnalyses LimitUnrolling::run(Function &function, FunctionAnalysisManager &analyses) {
  constexpr unsigned fewRounds = 4, longBody = 80;
  ScalarEvolution &evolution = analyses.getResult<ScalarEvolutionAnalysis>(function);
  for (Loop *loop : analyses.getResult<LoopAnalysis>(function).getLoopsInPreorder()) {
    if (evolution.getSmallConstantTripCount(loop) || hasUnrollTransformation(loop) != TM_Unspecified) continue;
    const unsigned most = evolution.getSmallConstantMaxTripCount(loop);
    size_t instructions = 0;
    for (const BasicBlock *block : loop->blocks()) instructions += block->size();
    if ((most && most <= fewRounds) || !loop->isInnermost() || instructions > longBody) loop->setLoopAlreadyUnrolled();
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
