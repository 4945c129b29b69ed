#pragma once

namespace llvm {
class Function;
}

namespace weftc {

/// Replaces divergent branches by masks, and leaves uniform ones as they are: partial linearisation, after Moll and
/// Hack (PLDI 2018). The function is normalised, and only uniform branches lead to a return that is not plain.
///
/// Afterwards every branch is uniform and each block starts with a `Marker::Mask`. A block that touches memory runs
/// only if some lane is active, so that what is uniform in it needs no mask.
void linearize(llvm::Function &function);

} // namespace weftc
