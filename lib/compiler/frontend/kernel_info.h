#pragma once

#include "binary/module.h"

namespace llvm {
class Function;
}

namespace weftc {

/// Reads a kernel's signature, Clang's metadata and the call graph below it.
weft::KernelInfo describeKernel(llvm::Function &kernel);

} // namespace weftc
