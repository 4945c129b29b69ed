#pragma once

#include <llvm/IR/Function.h>

namespace weftc {

/// For a launch whose output cannot stay in the caches: whole vectors go straight to memory, which saves reading each
/// line before it is written. Only buffers that the finished entry function never reads are treated so.
/// `fence` orders such stores.
void streamStores(llvm::Function &entry, llvm::Intrinsic::ID fence);

} // namespace weftc
