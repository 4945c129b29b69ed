// The cost model: how many work-items run at once, and in what shape.
#pragma once

#include "compiler/cpu/lower/item_function.h"
#include "compiler/simd/tile.h"

namespace weftc {

class Cpu;

/// Whether a kernel, before inlining, is better off one work-item at a time with the vectors that its author wrote.
bool favorsOwnVectors(llvm::Function &kernel, unsigned lanes);

/// Whether the kernel's `vec_type_hint` says that one work-item fills a vector of `lanes`.
bool hintsFullVectors(const llvm::Function &kernel, unsigned lanes);

/// Lays vectors of up to `lanes` over the groups; of exactly that many if they are to be sub-groups.
ItemSpace chooseItemSpace(const weft::Specialization &specialization, unsigned lanes, bool usesSubGroups);

/// Lays vectors over runs of tiny groups, if the launch has those and the inlined kernel has no barrier or local
/// memory.
std::optional<ItemSpace> mergedItemSpace(llvm::Function &kernel, weft::Specialization specialization, unsigned lanes);

/// The tile for a normalised region. More vectors at once hide latency, and more rows share loads. It has one lane if
/// scalar code is faster.
Tile chooseTile(llvm::Function &region, const ItemSpace &space, const Cpu &cpu);

/// The latch of the loop that may be faster outside the loops over work-items: one that leaps through memory which no
/// other row shares, as a grid-stride loop or a walk down a column does. Null if the barrier-free kernel has none.
llvm::BasicBlock *latchToInterchange(llvm::Function &item, const ItemSpace &space);

/// The groups of such a kernel should be this wide, so that each round covers a page.
inline constexpr unsigned interchangedSpan = 1024;

/// The tile that is a whole group, if there is one of a size that the kernel could be widened to.
std::optional<Tile> groupTile(const llvm::Function &item, const ItemSpace &space);

/// Whether a kernel runs better as that one tile than split at its barriers.
bool favorsLockstep(llvm::Function &item, Tile group, const ItemSpace &space, const Cpu &cpu);

/// Whether a version for whole tiles, beside the masked one, repays the time to compile it.
bool deservesTwoVersions(const llvm::Function &region);

} // namespace weftc
