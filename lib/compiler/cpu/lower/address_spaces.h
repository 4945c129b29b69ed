// OpenCL's address spaces in the CPU's one flat memory.
#pragma once

#include <llvm/ADT/ArrayRef.h>

namespace llvm {
class Function;
}

namespace weftc {

/// Lowers to_global, to_local and to_private to tests of the address.
void lowerAddressSpaceTests(llvm::Function &item);

/// Nobody else sees private memory. So a `volatile int` that is set once, which kernels use to spare a GPU's registers,
/// becomes a plain value. Counters of delay loops and floating-point variables stay volatile.
void relaxVolatileConstants(llvm::Function &item);

/// Moves `local` variables into the group's local memory, and program-scope variables into their block. Comes after
/// optimisation, which can tell variables apart more easily than offsets.
void placeVariables(llvm::ArrayRef<llvm::Function *> items);

/// One thread runs a whole group, so atomic operations on local memory need no locking. Comes after widening, which
/// runs them lane by lane.
void relaxLocalAtomics(llvm::Function &function);

} // namespace weftc
