#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <vector>

namespace weftc {

/// Real compilers write modules that break a rule of SPIR-V but have only one possible meaning, and other drivers run
/// them. This makes such a module valid. Any other fault stays, for the validator to find. The words must be a sequence
/// of instructions.
std::vector<uint32_t> repairSpirv(llvm::ArrayRef<uint32_t> module);

} // namespace weftc
