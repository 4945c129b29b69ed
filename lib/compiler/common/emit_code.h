#pragma once

#include "compiler/compiler.h"

namespace llvm {
class Module;
class TargetMachine;
} // namespace llvm

namespace weftc {

/// Runs the code generator. For a shared object, the result is the object file that it is linked from.
weft::Bytes emitCode(llvm::Module &module, llvm::TargetMachine &machine, CodeFormat format);

} // namespace weftc
