#pragma once

#include "compiler/compiler.h"

namespace llvm {
class Module;
}

namespace weftc {

/// Turns a compiled object into SPIR-V for any OpenCL driver. Throws if the result is not valid.
weft::Bytes exportSpirv(llvm::Module &module, CodeFormat format);

} // namespace weftc
