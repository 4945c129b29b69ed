// Loop distribution, for the inner loops of serial code that LLVM's loop vectoriser must leave alone:
//
//     for (j = 0; j < n; j++) if (near(j)) sum += force(j);
//
// The sum has to keep its order, but `near` and `force` do not depend on it. So the loop is cut into strips. For each
// strip, vector code computes them into arrays. A scalar loop then adds up the rounds in which `near` held.
#pragma once

#include "compiler/simd/tile.h"

#include <llvm/ADT/STLFunctionalExtras.h>

namespace llvm {
class Function;
}

namespace weftc {

class Cpu;
class Optimizer;

/// Widens an item function to a tile. If `hasEdges`, lanes at or beyond its size in x do nothing.
using WidenItems = llvm::function_ref<llvm::Function *(llvm::Function &item, Tile tile, bool hasEdges)>;

/// Distributes the loops for which the cost model expects a gain. Returns whether there were any.
bool distributeLoops(llvm::Function &region, const Cpu &cpu, Optimizer &optimizer, WidenItems widen);

} // namespace weftc
