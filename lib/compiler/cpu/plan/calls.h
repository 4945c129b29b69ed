#pragma once

namespace llvm {
class Function;
}

namespace weftc {

class Optimizer;

/// Before inlining: keeps the calls to each large function that the kernel uses many times, or twice if its author
/// marked it `noinline`, and gives it `vectorCallAttribute`. Only a pure function of scalars qualifies. Pointers would
/// lose what is known of their strides, and private arrays their layout.
void keepLargeCalls(llvm::Function &kernel, Optimizer &optimizer);

} // namespace weftc
