#pragma once

namespace llvm {
class Function;
}

namespace weftc {

/// Turns memcpy, memmove and memset into loads and stores, which can be widened and can address interleaved arrays.
void expandMemoryIntrinsics(llvm::Function &function);

} // namespace weftc
