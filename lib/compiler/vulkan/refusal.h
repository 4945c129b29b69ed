// Build errors for what a shader cannot do. They name the source line, if the program has line numbers.
#pragma once

#include <llvm/IR/Instruction.h>

namespace weftc {

[[noreturn]] void refuse(const llvm::Instruction &step);

/// `construct` completes "a Vulkan shader cannot express ...". A variable's line is the first that uses it.
[[noreturn]] void refuseValue(const llvm::Value &value, const llvm::Twine &construct);

} // namespace weftc
