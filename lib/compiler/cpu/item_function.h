// The kernel as a function of one work-item, which takes everything that it may ask about as parameters.
#pragma once

#include "binary/kernel_code.h"
#include "compiler/simd/divergence.h"

#include <llvm/IR/IRBuilder.h>

namespace weftc {

/// Regions between barriers and their widened forms have these parameters too, and all return whether they ran.
enum Parameter : unsigned {
  LaunchParameter,                    ///< The `abi::Launch`.
  LocalParameter,                     ///< The group's local memory.
  ScratchParameter,                   ///< Private arrays, and values that live across barriers.
  CarriedParameter,                   ///< Uniform values that live across barriers; see `Regions`.
  GroupParameter,                     ///< Three i64: the group's id.
  SizeParameter = GroupParameter + 3, ///< Three i32: the size of this group.
  IdParameter = SizeParameter + 3,    ///< Three i32: the position in the loops over work-items.
  ParameterCount = IdParameter + 3,
};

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
  /// How many times the loops occur: once for each region between barriers.
  unsigned regions = 1;
  /// If not zero, the kernel's groups are this wide and flat, and the loops take a run of them in x for one group.
  unsigned mergedWidth = 0;
  /// The kernel itself never asks for its position in y, so its groups are likely to have one row.
  bool isFlat = false;

  bool isSizeKnown() const { return specialization.localSize[0] != 0; }

  /// The group's size: constants if they are known.
  Triplet sizes(llvm::Function &item) const;
  /// The trip counts of the three loops.
  Triplet extents(llvm::IRBuilderBase &builder, const Triplet &sizes) const;
  llvm::Value *linearId(llvm::IRBuilderBase &builder, llvm::Function &item) const;
};

/// Wraps the kernel, which has been inlined into, and replaces it.
llvm::Function &createItemFunction(llvm::Function &kernel, const ItemSpace &space);

/// Loads a 64-bit member of the `abi::Launch`.
llvm::LoadInst *loadLaunchField(llvm::IRBuilderBase &builder, llvm::Type *type, size_t offset, unsigned index = 0);

/// What differs between the work-items of a group, for an analysis of a function that has not been tiled.
llvm::SmallVector<Divergence::Seed> idSeeds(llvm::Function &item);

} // namespace weftc
