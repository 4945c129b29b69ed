// The cost model: how many work-items run at once, and in what shape.
#pragma once

#include "compiler/cpu/item_function.h"
#include "compiler/simd/tile.h"

namespace weftc {

class Cpu;

/// Whether groups are so narrow in x that vectors must run on into y and z.
bool shouldFold(const weft::Specialization &specialization, unsigned lanes);

/// The width of vectors for these groups: `lanes`, or less if a row of the group is shorter.
unsigned chooseLanes(const ItemSpace &space, unsigned lanes);

/// The tile for a normalised region. More vectors at once hide the latency of loops, and more rows share loads.
Tile chooseTile(llvm::Function &region, const ItemSpace &space, unsigned lanes, const Cpu &cpu);

/// Whether a version for whole tiles, beside the masked one, repays the time to compile it.
bool deservesTwoVersions(const llvm::Function &region);

} // namespace weftc
