#pragma once

#include "compiler/compiler.h"

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace weftc {

/// Turns a compiled object into SPIR-V for any OpenCL driver. Throws if the result is not valid.
weft::Bytes exportSpirv(llvm::Module &module, uint32_t minorVersion, CodeFormat format);

/// Unlike `inlineCalls`, this makes no integer or vector of a size that SPIR-V lacks.
void inlineForSpirv(llvm::Function &function);

} // namespace weftc
