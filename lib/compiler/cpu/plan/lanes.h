// The choices for a whole kernel, before it is split into regions: what the lanes of a vector may be.
#pragma once

#include "compiler/cpu/lower/item_function.h"

namespace weftc {

/// Whether a kernel, before inlining, is better off one work-item at a time with the vectors that its author wrote.
bool favorsOwnVectors(llvm::Function &kernel, unsigned lanes);

/// Whether the kernel's `vec_type_hint` says that one work-item fills a vector of `lanes`.
bool hintsFullVectors(const llvm::Function &kernel, unsigned lanes);

/// Lays vectors of up to `lanes` over the groups; of exactly that many if they are to be sub-groups.
ItemSpace chooseItemSpace(const weft::Specialization &specialization, unsigned lanes, bool usesSubGroups);

/// Lays vectors over runs of tiny groups, if the launch has those and the inlined kernel has no barrier or local
/// memory.
std::optional<ItemSpace> mergedItemSpace(llvm::Function &kernel, weft::Specialization specialization, unsigned lanes);

} // namespace weftc
