#pragma once

#include <llvm/Analysis/LoopInfo.h>

namespace weftc {

/// Instructions in the order in which they run.
using Body = llvm::SmallVector<llvm::Instruction *, 0>;

/// How many vector registers a value fills.
using RegistersFor = llvm::function_ref<unsigned(const llvm::Value *)>;

struct SpillCount {
  unsigned stores = 0, loads = 0;
};

/// Simulates register allocation for one round of `body`, by Belady's rule: what is needed last is spilled first.
/// `countsInvariants` adds the values that the body uses and does not compute.
SpillCount countSpills(const Body &body, const llvm::LoopInfo &loops, unsigned available, RegistersFor registersFor,
                       bool countsInvariants);

} // namespace weftc
