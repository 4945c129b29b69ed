#pragma once

#include "compiler/cpu/lower/item_function.h"
#include "compiler/cpu/regions/scratch.h"

namespace weftc {

inline constexpr const char *barrierPrimitive = "__weft_barrier";
inline constexpr const char *exchangePrimitive = "__weft_group_exchange";

/// The code from the kernel's start, or from a barrier, to the barriers that can come next. All work-items run one
/// region before any runs another.
struct Region {
  llvm::Function *function;
  /// The regions that may follow. Zero, which is the first region and so never follows, stands for the kernel's end.
  llvm::SmallSetVector<unsigned, 2> successors;
  double share = 0; ///< Of the instructions that the kernel is likely to execute.
};

struct Regions {
  std::vector<Region> all;
  unsigned carriedSlots = 0;    ///< That the uniform values need; see `FirstValueSlot`.
  unsigned blockTableBytes = 0; ///< See `BlockTableSlot`.

  /// Whether a group may run the region more than once.
  bool mayRepeat(unsigned region) const;
};

/// Puts a barrier on the way back from a loop's latch. Work-items that leave the loop go on to the kernel's end.
void insertBarrierAfter(llvm::BasicBlock &latch);

/// Replaces a normalised item function that has barriers. Private arrays, and the values that differ between work-items
/// and live across a barrier, go into `layout`, shared by the whole group.
Regions splitAtBarriers(llvm::Function &item, const ItemSpace &space, ScratchLayout &layout);

} // namespace weftc
