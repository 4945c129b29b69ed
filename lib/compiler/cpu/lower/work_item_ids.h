#pragma once

#include "compiler/cpu/lower/item_function.h"

namespace weftc {

/// Answers the primitives behind get_global_id and its like from the item function's parameters.
void lowerWorkItemIds(llvm::Function &item, const ItemSpace &space);

} // namespace weftc
