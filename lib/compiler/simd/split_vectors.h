#pragma once

namespace llvm {
class Function;
}

namespace weftc {

class Optimizer;

/// Splits the kernel's own vectors, such as `float4`, into scalars, so that lanes can be work-items. Loads and stores
/// stay whole, because whole records are moved with wide accesses and shuffles where their parts would need gathers.
void splitVectors(llvm::Function &function, Optimizer &optimizer);

} // namespace weftc
