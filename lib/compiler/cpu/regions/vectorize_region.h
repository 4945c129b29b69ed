#pragma once

#include "compiler/cpu/plan/strategy.h"
#include "compiler/simd/remarks.h"

namespace weftc {

/// The code that runs a region. Each function takes the position of its first work-item as `IdParameter`.
struct RegionCode {
  Tile tile;
  unsigned edgeLanes = 1; ///< Of `partial` and `resume`.
  unsigned axis = 0;      ///< See `ItemSpace::axis`.
  bool pairsRows = false; ///< See `ItemSpace::pairsRows`.
  /// Runs a tile that lies wholly within the group, or returns false having done nothing. Null if there is none.
  llvm::Function *whole = nullptr;
  /// Runs one vector, or the tile if there is no `whole`, less the lanes beyond the group's end. Null if `whole` always
  /// does.
  llvm::Function *partial = nullptr;
  /// Resumes the suspended work-items of one vector; see suspension.h. Null if none ever is.
  llvm::Function *resume = nullptr;
  /// For the private arrays that were still in the region.
  uint64_t scratchBytes = 0;
  bool hasVectorLoops = false; ///< It runs one work-item at a time, with the lanes along inner loops.
  /// More than there are registers. Hoisted out of the loops over tiles, they would only be spilled and loaded again.
  bool hasManyInvariantLoads = false;
  Remarks remarks; ///< On the function that does most of the work.
};

/// Carries out the strategy, and leaves its body and `resume`, which may be null, with the meaning that they had.
RegionCode vectorizeRegion(const Strategy &strategy, llvm::Function *resume, const ItemSpace &space, const Cpu &cpu,
                           Optimizer &optimizer);

/// Vectorises the functions that vectorised code calls; see widen_calls.h.
void vectorizeCallees(llvm::Module &module, const Cpu &cpu, Optimizer &optimizer);

/// Makes one tile of the whole group, if that pays. Its barriers then cost nothing, and values stay in registers across
/// them. Leaves `item` as it is.
std::optional<RegionCode> vectorizeInLockstep(llvm::Function &item, const ItemSpace &space, const Cpu &cpu,
                                              Optimizer &optimizer, RunnersUp &runnersUp);

} // namespace weftc
