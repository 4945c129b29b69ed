#pragma once

namespace llvm {
class Function;
}

namespace weftc {

/// `fmax(a, b)` is `isnan(a) || a < b ? b : a`. This puts the test for NaN apart from the comparison, so that the rest
/// becomes one instruction. It drops the test if `a` cannot be NaN, as in a running maximum. `fmin` is alike.
void simplifyExtremes(llvm::Function &function);

} // namespace weftc
