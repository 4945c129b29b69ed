#pragma once

#include "compiler/compiler.h"

#include <llvm/ADT/ArrayRef.h>

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace weftc {

/// Turns a compiled object into SPIR-V for any OpenCL driver. Throws if the result is not valid.
weft::Bytes exportSpirv(llvm::Module &module, uint32_t minorVersion, CodeFormat format);

/// The same for a module that has its mistranslated built-ins and its memory scopes. Other functions are dropped.
weft::Bytes writeSpirv(llvm::Module &module, llvm::ArrayRef<llvm::Function *> exported, uint32_t minorVersion,
                       CodeFormat format);

} // namespace weftc
