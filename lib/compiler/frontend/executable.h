#pragma once

#include "binary/module.h"

namespace llvm {
class Module;
}

namespace weftc {

/// Turns a whole program into an executable: checks that every kernel can be compiled later, and describes it. Remarks
/// for the kernel's author are appended to `log`.
weft::Module finishExecutable(llvm::Module &module, std::string &log);

} // namespace weftc
