// Predicts what LLVM's loop vectoriser makes of the loops inside one work-item.
#pragma once

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/Dominators.h>

namespace weftc {

class InnerLoops {
public:
  explicit InnerLoops(llvm::Function &region);

  /// Of one round.
  struct Work {
    unsigned operations = 0, consecutiveAccesses = 0, scatteredAccesses = 0;
  };

  /// Nothing if the loop's rounds depend on each other, or are too few for `lanes`. A floating-point sum makes them
  /// depend on each other, unless the build options let it be reordered.
  std::optional<Work> vectorWork(llvm::BasicBlock &header, unsigned lanes);

  /// Whether a load or store of global memory may move on to another cache line in each round of its loop.
  bool leaps(const llvm::Instruction &access);
  /// The bytes that an address moves in each round, if that is a constant.
  std::optional<uint64_t> stepOf(llvm::Value *address, llvm::Loop &loop);

  const llvm::DominatorTree &dominators() const { return dominators_; }
  const llvm::LoopInfo &loops() const { return loops_; }
  llvm::ScalarEvolution &evolution() { return evolution_; }

private:
  bool carriesThroughMemory(llvm::ArrayRef<llvm::Instruction *> accesses);

  llvm::DominatorTree dominators_;
  llvm::LoopInfo loops_;
  llvm::TargetLibraryInfoImpl noLibrary_;
  llvm::TargetLibraryInfo library_;
  llvm::AssumptionCache assumptions_;
  llvm::ScalarEvolution evolution_;
};

} // namespace weftc
