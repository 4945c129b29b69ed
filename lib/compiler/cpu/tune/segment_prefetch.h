#pragma once

namespace llvm {
class Function;
}

namespace weftc {

/// For scalar loops that walk from an offset which they read from memory, as over a row of a sparse matrix or a list of
/// neighbours: fetches what follows that segment, which is usually the next work-items'. Such a loop's end is
/// mispredicted, so the core does not run ahead to it by itself.
void prefetchSegments(llvm::Function &entry);

} // namespace weftc
