#pragma once

#include <llvm/Analysis/LoopInfo.h>

namespace weftc {

struct SpillCount {
  unsigned stores = 0, loads = 0;
};

/// Simulates register allocation for one round of `body`, by Belady's rule: what is needed last is spilled first.
/// `registersFor` tells how many of the `available` registers a value fills.
SpillCount countSpills(llvm::ArrayRef<const llvm::Instruction *> body, const llvm::LoopInfo &loops, unsigned available,
                       llvm::function_ref<unsigned(const llvm::Value *)> registersFor);

} // namespace weftc
