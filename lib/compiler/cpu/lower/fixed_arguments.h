// The second tier: a kernel that is compiled again with some arguments as constants.
#pragma once

#include "binary/compiler_protocol.h"

#include <llvm/IR/Function.h>

namespace weftc {

/// `KernelCode::shapingArguments`, for a kernel that has been inlined into. There are none if the kernel allows
/// arithmetic to be rearranged, since constants could then change its results.
std::vector<uint32_t> findShapingArguments(llvm::Function &kernel);

void fixArguments(llvm::Function &kernel, llvm::ArrayRef<weft::FixedArgument> arguments);

} // namespace weftc
