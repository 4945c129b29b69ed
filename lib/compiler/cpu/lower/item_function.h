// The kernel as a function of one work-item, which takes everything that it may ask about as parameters.
#pragma once

#include "binary/kernel_code.h"
#include "compiler/cpu/regions/scratch.h"
#include "compiler/simd/divergence.h"

#include <llvm/IR/IRBuilder.h>

namespace weftc {

/// Regions between barriers and their widened forms have these parameters too, and all return whether they ran.
enum Parameter : unsigned {
  LaunchParameter,                    ///< The `abi::Launch`.
  LocalParameter,                     ///< The group's local memory.
  ScratchParameter,                   ///< Private arrays, and values that live across barriers.
  CarriedParameter,                   ///< What the work-items of a group share: see `CarriedSlot`.
  GroupParameter,                     ///< Three i64: the group's id.
  SizeParameter = GroupParameter + 3, ///< Three i32: the size of this group.
  IdParameter = SizeParameter + 3,    ///< Three i32: the position in the loops over work-items.
  ParameterCount = IdParameter + 3,
};

/// `CarriedParameter` points to slots of 8 bytes.
enum CarriedSlot : unsigned {
  NextRegionSlot, ///< The region that comes next. It starts as zero.
  SuspendedSlot,  ///< Not zero if a work-item has to be resumed.
  TurnSlot,       ///< i32: the position in x of the idle work-item that may be resumed now.
  AloneSlot,      ///< i32: 1 if all work-items count as idle in this pass, and otherwise 0.
  ScatteredSlot,  ///< Not zero if a lane of the running sub-group is suspended.
  BlockTableSlot, ///< The address of the table of `prefetchNextBlocks`.
  /// The uniform values that live across barriers, as the regions before left them. The same again follows, as this
  /// region leaves them.
  FirstValueSlot,
};

llvm::Value *carriedSlot(llvm::IRBuilderBase &builder, uint64_t index);

using Triplet = std::array<llvm::Value *, 3>;

/// How the loops over a group's work-items run.
struct ItemSpace {
  weft::Specialization specialization;
  /// One loop over the linear id, in place of one for each dimension. It fills the lanes of groups that are narrow in
  /// x.
  bool folded = false;
  /// Work-items in a vector.
  unsigned lanes = 1;
  /// The kernel uses sub-groups, so each tile is one vector of consecutive linear ids.
  bool vectorsAreSubGroups = false;
  /// The loops occur once for each region between barriers. This is the present one's share of the kernel's work.
  double regionShare = 1;
  /// If not zero, the kernel's groups are this wide and flat, and the loops take a run of them in x for one group.
  unsigned mergedWidth = 0;
  /// The most groups in such a run. It keeps the size of a merged group far below what its ids can hold.
  unsigned maxMergedGroups = 1 << 16;
  /// The kernel itself never asks for its position in y, so its groups are likely to have one row.
  bool isFlat = false;
  /// Where work-items run one at a time, their inner loops may be vectorised.
  bool vectorizesLoops = false;
  /// The dimension of the innermost loop. It changes places with x.
  unsigned axis = 0;
  /// The innermost loop runs over two rows; see cpu/plan/paired_rows.h.
  bool pairsRows = false;
  /// The lanes that a wider group would have.
  unsigned maxLanes = 1;

  bool isSizeKnown() const { return specialization.localSize[0] != 0; }
  /// Whether the range is known to fill only a small part of a vector in that dimension.
  bool isShort(unsigned dimension) const { return specialization.shortAxes >> dimension & 1; }
  bool mayHaveRows() const { return axis == 1 ? !isShort(0) : !isFlat; }
  ItemSpace along(unsigned dimension) const;
  ItemSpace withPairedRows() const;
  /// One of those two, as a strategy or its code names it.
  ItemSpace arranged(unsigned dimension, bool pairs) const { return pairs ? withPairedRows() : along(dimension); }
  /// The trip count of one of the three loops, from the innermost, or zero if it is not known.
  unsigned knownExtent(unsigned loop) const;

  /// The group's size: constants if they are known.
  Triplet sizes(llvm::Function &item) const;
  /// The trip counts of the three loops.
  Triplet extents(llvm::IRBuilderBase &builder, const Triplet &sizes) const;
  llvm::Value *linearId(llvm::IRBuilderBase &builder, llvm::Function &item) const;
};

/// The whole group, as users of the scratch memory of the function that `builder` is in.
ScratchUsers groupScratchUsers(llvm::IRBuilderBase &builder, const ItemSpace &space);

/// Wraps the kernel, which has been inlined into, and replaces it.
llvm::Function &createItemFunction(llvm::Function &kernel, const ItemSpace &space);

/// Loads a 64-bit member of the `abi::Launch`.
llvm::LoadInst *loadLaunchField(llvm::IRBuilderBase &builder, llvm::Type *type, size_t offset, unsigned index = 0);

/// Moves the loads of the address of the arguments to the top. LLVM would forget their size when it hoisted them, and
/// could then not hoist the loads of arguments out of conditions.
void loadArgumentBlockOnce(llvm::Function &entry);

/// What differs between the work-items of a group, for an analysis of a function that has not been tiled.
llvm::SmallVector<Divergence::Seed> idSeeds(llvm::Function &item);

} // namespace weftc
