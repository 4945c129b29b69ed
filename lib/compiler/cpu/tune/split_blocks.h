#pragma once

namespace llvm {
class Function;
}

namespace weftc {

/// Cuts very long blocks into pieces that stay apart in the code generator, whose instruction selection and scheduling
/// take time quadratic in a block's length. No pass may follow.
void splitLongBlocks(llvm::Function &function);

} // namespace weftc
