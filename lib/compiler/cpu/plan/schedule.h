// Instruction scheduling for register pressure, on the scalar code of a region.
//
// Source code takes one step of each independent chain of arithmetic in turn, as in `c[0] += a * b[0]; c[1] += ...`.
// If the chains need more registers than there are, every step then loads and stores. It is better to run as many as
// fit from start to end, and then the next ones.
#pragma once

#include "compiler/cpu/plan/spills.h"

namespace weftc {

/// Finds other orders for some straight-line code.
class Scheduler {
public:
  explicit Scheduler(llvm::ArrayRef<llvm::Instruction *> body);

  /// The body with its chains in batches of about `available` registers. Each load comes just before its first use, and
  /// each store just after its value. No instruction leaves its block.
  Body order(RegistersFor registersFor, unsigned available) const;

private:
  class Batcher;

  /// Consecutive instructions whose only side effects are plain stores, or one instruction that stays in place.
  struct Run {
    llvm::ArrayRef<llvm::Instruction *> steps;
    /// For each step, the earlier ones that give it operands, and those that touch the same memory.
    std::vector<llvm::SmallVector<unsigned, 3>> operands, conflicts;

    explicit Run(llvm::ArrayRef<llvm::Instruction *> steps);
  };

  std::vector<Run> runs_;
};

} // namespace weftc
