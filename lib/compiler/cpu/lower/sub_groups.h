// A sub-group is one vector of work-items.
#pragma once

#include "compiler/cpu/lower/item_function.h"

namespace weftc {

/// For a kernel that has been inlined into.
bool usesSubGroups(llvm::Function &kernel);

/// Turns the sub-group primitives into markers for the vectoriser, or into what they mean for a work-item alone.
void lowerSubGroups(llvm::Function &item, const ItemSpace &space);

/// Works out the sub-group's id in a tile's function, whose `IdParameter` is that of the first lane. Derived from each
/// work-item's own id, it would not be known to be the same in all lanes.
void placeSubGroup(llvm::Function &tile, const ItemSpace &space);

} // namespace weftc
