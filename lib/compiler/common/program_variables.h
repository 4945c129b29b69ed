// Each kernel is compiled alone, so variables that kernels share live in a block that the driver allocates.
#pragma once

#include <llvm/IR/IRBuilder.h>

namespace weftc {

/// Gives each program-scope variable an offset in the block, and moves initial values and constructors into
/// `weft::initializerKernel`. Returns the block's size.
uint64_t layOutProgramVariables(llvm::Module &module);

/// None for a variable that is not in the block.
std::optional<uint64_t> programVariableOffset(const llvm::GlobalVariable &variable);

/// Points the uses of program-scope variables into their block, whose address `block` gives as that type of pointer.
void placeProgramVariables(llvm::Function &entry,
                           llvm::function_ref<llvm::Value *(llvm::IRBuilderBase &, llvm::Type *)> block);

} // namespace weftc
