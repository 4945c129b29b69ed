// Atomic updates that nothing in the kernel reads, as in a histogram, are gathered by each thread and applied once.
#pragma once

#include <cstdint>

namespace llvm {
class Function;
class Instruction;
} // namespace llvm

namespace weftc {

/// Marks the updates of global memory if all of them can wait for the end of the launch: they are relaxed, their
/// results are unused, those of one buffer commute, and the kernel neither touches those buffers otherwise nor
/// synchronises. Comes before widening, which hides where pointers lead.
void markPrivateAtomics(llvm::Function &item);

bool isPrivateAtomic(const llvm::Instruction &instruction);

/// Sends the marked updates near a buffer's start to a table on the stack, which is merged before `entry` returns.
/// `tableBytes` is for all tables together.
void privatizeAtomics(llvm::Function &entry, uint64_t tableBytes);

} // namespace weftc
