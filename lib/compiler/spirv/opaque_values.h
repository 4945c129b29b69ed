#pragma once

namespace llvm {
class Module;
}

namespace weftc {

/// The translator has pointers for images, samplers and events. This gives them Clang's types where that matters: in a
/// kernel's parameters, and in calls to built-in functions.
void restoreOpaqueTypes(llvm::Module &module);

} // namespace weftc
