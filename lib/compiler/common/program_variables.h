// Each kernel is compiled alone, so variables that kernels share live in a block that the driver allocates.
#pragma once

#include <cstdint>
#include <optional>

namespace llvm {
class GlobalVariable;
class Module;
} // namespace llvm

namespace weftc {

/// Gives each program-scope variable an offset in the block, and moves initial values and constructors into
/// `weft::initializerKernel`. Returns the block's size.
uint64_t layOutProgramVariables(llvm::Module &module);

/// None for a variable that is not in the block.
std::optional<uint64_t> programVariableOffset(const llvm::GlobalVariable &variable);

} // namespace weftc
