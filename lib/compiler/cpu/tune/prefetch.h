#pragma once

#include "compiler/common/ir.h"

namespace weftc {

/// Of a vector that lies in a buffer, as a whole or under a mask. Null for any other instruction.
llvm::Value *vectorAddress(llvm::Instruction &access);

/// An address with its constant offset split off. Those in one line are equivalent, if `base` is aligned.
struct CacheLine {
  llvm::Value *base;
  int64_t offset;

  bool operator<(const CacheLine &other) const {
    return std::pair(base, offset & -cacheLineBytes) < std::pair(other.base, other.offset & -cacheLineBytes);
  }
};
CacheLine cacheLineOf(llvm::Value *address, const llvm::DataLayout &layout);

/// Makes a widened region prefetch what a later group will access. It is for groups that work on a narrow block of a
/// matrix: each row of the block is a stream of its own, and too short for the processor to notice.
void prefetchLaterGroups(llvm::Function &region);

/// A loop such as `for (k = 0; k < 30; k++) sum += a[k * n + id]` reads a piece of each row, and the next tile the
/// piece after it. This prefetches those. `span` is the number of lanes in a row of the tile.
void prefetchLaterTiles(llvm::Function &region, unsigned span);

} // namespace weftc
