// The cost model: how many work-items run at once, and in what shape.
#pragma once

#include "compiler/cpu/item_function.h"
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

/// Whether a version for whole tiles, beside the masked one, repays the time to compile it.
bool deservesTwoVersions(const llvm::Function &region);

} // namespace weftc
