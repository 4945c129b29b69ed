#pragma once

namespace llvm {
class Function;
}

namespace weftc {

/// Makes a widened region prefetch what a later group will access. It is for groups that work on a narrow block of a
/// matrix: each row of the block is a stream of its own, and too short for the processor to notice.
void prefetchLaterGroups(llvm::Function &region);

} // namespace weftc
