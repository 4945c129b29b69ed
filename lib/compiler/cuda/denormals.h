#pragma once

namespace llvm {
class Function;
}

namespace weftc {

/// The special-function unit takes no denormals, so ptxas scales each argument of a root or a logarithm. This leaves
/// that out where the argument cannot be one, as in `rsqrt(x + 1e-5f)`.
void skipDenormalScaling(llvm::Function &entry);

} // namespace weftc
