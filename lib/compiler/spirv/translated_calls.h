#pragma once

namespace llvm {
class Module;
}

namespace weftc {

/// The translator names and types some built-in functions in its own way. This makes those calls fit lib/kernel.
void adaptBuiltinCalls(llvm::Module &module);

} // namespace weftc
