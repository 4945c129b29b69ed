#pragma once

namespace llvm {
class Function;
}

namespace weftc {

/// Turns images, samplers and events into 64-bit integers, which every later pass and target understands. All calls
/// that take them must have been inlined.
void lowerOpaqueTypes(llvm::Function &function);

} // namespace weftc
