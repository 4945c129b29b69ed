#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <vector>

namespace weftc {

/// Older translators write a block before its dominator, or a variable after other instructions, and other drivers
/// take that. This puts both where the specification wants them. The words must be a sequence of instructions.
std::vector<uint32_t> mendLayout(llvm::ArrayRef<uint32_t> module);

} // namespace weftc
