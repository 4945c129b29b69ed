#pragma once

namespace llvm {
class Function;
}

namespace weftc {

class Optimizer;

/// Inlines every call below `root`, but those to built-ins marked `noinline`, and deletes the functions left unused.
/// The program has no recursion: `finishExecutable` refuses it.
void inlineCalls(llvm::Function &root, Optimizer &optimizer);

} // namespace weftc
