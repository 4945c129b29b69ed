#pragma once

namespace llvm {
class Module;
}

namespace weftc {

/// In `for (;;) if (key == sub_group_broadcast_first(key)) { peers = sub_group_ballot(1); break; }` the ballot is of
/// the work-items that leave in one round. To LLVM it is after the loop, where all have met again. This pass ties each
/// call that depends on which work-items are active to the loops that surround it in the source. It needs the blocks in
/// Clang's order, and the built-ins not yet linked.
void keepVotesInLoops(llvm::Module &module);

} // namespace weftc
