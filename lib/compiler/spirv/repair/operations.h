#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <vector>

namespace weftc {

/// Makes each phi name a predecessor once. The translator follows LLVM, which names it once for each edge, and a
/// `switch` may have several edges to one block. Entries that disagree stay.
std::vector<uint32_t> repairPhis(llvm::ArrayRef<uint32_t> module);

/// Drops the capability ShaderClockKHR, and turns each read of a clock into a call of the built-in. Older validators
/// take that capability to mean a shader, and then refuse a kernel's branches.
std::vector<uint32_t> replaceClockReads(llvm::ArrayRef<uint32_t> module);

/// Raises the version to 1.4 if the module selects between vectors with one condition, which older versions forbid.
void raiseVersionForSelects(llvm::MutableArrayRef<uint32_t> module);

} // namespace weftc
