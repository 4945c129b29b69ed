// The one place that decides how a region runs: along which axis, how wide, and in what tile.
#pragma once

#include "compiler/cpu/lower/item_function.h"
#include "compiler/simd/tile.h"

namespace weftc {

class Cpu;
class Optimizer;

/// The functions that say what one work-item does in a region.
struct RegionBodies {
  llvm::Function *region;
  /// The same with the vectors and switches that its author wrote, which suit scalar code. It may be null.
  llvm::Function *asWritten = nullptr;
  /// See suspension.h. It may be null.
  llvm::Function *resume = nullptr;
};

/// What the second tier might time. A lower number promises more.
using RunnersUp = llvm::SmallVector<std::pair<double, weft::Variant>, 4>;

struct Strategy {
  llvm::Function *body = nullptr; ///< The region in the form that suits the strategy.
  unsigned axis = 0;              ///< The dimension that the lanes run along. `body` takes it in place of x.
  /// With one lane, work-items run one at a time, and their inner loops are vectorised.
  Tile tile;
  bool pairsRows = false;       ///< See paired_rows.h.
  const char *remark = nullptr; ///< For the kernel's author.
  RunnersUp runnersUp;
};

/// Takes the cheapest strategy by the cost model, or else the variant that the specialisation asks for.
Strategy chooseStrategy(const RegionBodies &bodies, const ItemSpace &space, const Cpu &cpu, Optimizer &optimizer);

/// Prepares a normalised region for lanes: neighbouring elements of one work-item become one record.
void mergeNeighbours(llvm::Function &region, Optimizer &optimizer);

/// The latch of the loop that may be faster outside the loops over work-items: one that leaps through memory which no
/// other row shares, as a grid-stride loop or a walk down a column does. Null if the barrier-free kernel has none.
llvm::BasicBlock *latchToInterchange(llvm::Function &item, const ItemSpace &space);

/// The groups of such a kernel should be this wide, so that each round covers a page.
inline constexpr unsigned interchangedSpan = 1024;

/// Whether the whole group is of a size that the kernel could be widened to.
bool allowsLockstep(const llvm::Function &item, const ItemSpace &space);

/// The strategy whose tile is the whole group. Nothing if the kernel is to be split at its barriers. The other way may
/// become a runner-up.
std::optional<Strategy> chooseLockstep(llvm::Function &item, const ItemSpace &space, const Cpu &cpu,
                                       Optimizer &optimizer, RunnersUp &runnersUp);

/// What is known of the number of a loop's rounds.
struct RoundCounts {
  unsigned exact = 0; ///< Zero if it is not a constant.
  unsigned multiple = 1;
};

/// The tile for the independent slice of a loop, which it prepares for lanes; see outline_round.h. Nothing if the loop
/// is faster as it is.
std::optional<Tile> tileForRounds(llvm::Function &round, RoundCounts counts, size_t results, const Cpu &cpu,
                                  Optimizer &optimizer);

/// Whether a version for whole tiles, beside the masked one, repays the time to compile it.
bool deservesTwoVersions(const llvm::Function &region);

} // namespace weftc
