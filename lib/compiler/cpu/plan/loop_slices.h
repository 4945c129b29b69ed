// Dependence analysis for loop distribution: which part of an inner loop must run in order, and which need not.
#pragma once

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/IRBuilder.h>

namespace llvm {
class DominatorTree;
class Loop;
class PostDominatorTree;
class ScalarEvolution;
} // namespace llvm

namespace weftc {

/// The independent slice runs this many rounds ahead of the ordered one.
inline constexpr unsigned stripRounds = 32;

/// The *ordered* slice of a loop is its stores, its sums, and all that depends on them. The rest is *independent*.
struct LoopSlices {
  /// The header's phis that are a formula of the round's number; see `advanceCounter`.
  llvm::SmallSetVector<llvm::PHINode *, 4> counters;
  llvm::SmallPtrSet<const llvm::Instruction *, 32> ordered;
  /// The ordered slice, with the branches that lead to it and the addresses that it computes for itself.
  llvm::SmallPtrSet<const llvm::Instruction *, 32> serial;
  /// The independent values that those use.
  llvm::SmallSetVector<llvm::Instruction *, 8> handed;
  /// A round that enters none of these blocks changes nothing. Empty if every round may change something.
  llvm::SmallSetVector<llvm::BasicBlock *, 4> effects;
  /// For each conditional branch but the latch's, the block in which its sides meet.
  llvm::MapVector<llvm::BranchInst *, llvm::BasicBlock *> joins;
};

/// For an innermost loop in LCSSA form. Nothing unless it leaves only at its latch, after a number of rounds that is
/// known at its start, and has no side effects but plain stores.
std::optional<LoopSlices> sliceLoop(llvm::Loop &loop, const llvm::DominatorTree &dominators,
                                    const llvm::PostDominatorTree &postDominators, llvm::ScalarEvolution &evolution);

/// The value that a phi of the header has in the next round.
llvm::Value *nextValue(const llvm::PHINode &phi, const llvm::Loop &loop);

/// The value of a counter after `rounds` more, at most `stripRounds`. `step` is its next value, and `amount` stands for
/// the second operand of that.
llvm::Value *advanceCounter(llvm::IRBuilderBase &builder, const llvm::Instruction &step, llvm::Value *start,
                            llvm::Value *amount, llvm::Value *rounds);

} // namespace weftc
