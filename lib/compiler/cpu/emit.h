#pragma once

#include "compiler/compiler.h"

namespace llvm {
class Module;
class TargetMachine;
} // namespace llvm

namespace weftc {

/// Generates the module's code, and links it if the format is a shared object. `keepsOrder` turns LLVM's scheduler off.
weft::Bytes emit(llvm::Module &module, llvm::TargetMachine &machine, CodeFormat format, bool keepsOrder);

} // namespace weftc
