#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <vector>

namespace weftc {

/// Older translators write a block before its dominator, or a variable after other instructions, and other drivers
/// take that. This puts both where the specification wants them.
std::vector<uint32_t> repairLayout(llvm::ArrayRef<uint32_t> module);

} // namespace weftc
