// The second tier: a kernel that is compiled again with some arguments as constants.
#pragma once

#include "binary/compiler_protocol.h"

#include <llvm/IR/Function.h>

namespace weftc {

/// Whether the kernel lets floating-point arithmetic be rearranged. Other code for it could then give other results.
bool mayBeRearranged(llvm::Function &kernel);

/// `KernelCode::shapingArguments`, for a kernel that has been inlined into.
std::vector<uint32_t> findShapingArguments(llvm::Function &kernel);

void fixArguments(llvm::Function &kernel, llvm::ArrayRef<weft::FixedArgument> arguments);

} // namespace weftc
