#pragma once

namespace llvm {
class Function;
}

namespace weftc {

/// Makes a widened region prefetch what a later group will access. It is for groups that work on a narrow block of a
/// matrix: each row of the block is a stream of its own, and too short for the processor to notice.
void prefetchLaterGroups(llvm::Function &region);

/// A loop such as `for (k = 0; k < 30; k++) sum += a[k * n + id]` reads a piece of each row, and the next tile the
/// piece after it. This prefetches those. `span` is the number of lanes in a row of the tile.
void prefetchLaterTiles(llvm::Function &region, unsigned span);

} // namespace weftc
