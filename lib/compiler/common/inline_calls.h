#pragma once

#include <llvm/ADT/SmallPtrSet.h>

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace weftc {

class Optimizer;

inline constexpr const char *usualTidying = "sroa,early-cse,simplifycfg";

/// Inlines every call below `root`, but those to built-ins marked `noinline`, and deletes the functions left unused.
/// The program has no recursion: `finishExecutable` refuses it.
/// Each function is tidied with `passes`.
void inlineCalls(llvm::Function &root, Optimizer &optimizer, const char *passes = usualTidying);

/// Only inlines. Unlike `inlineCalls`, it makes no integer or vector of a size that SPIR-V lacks.
void inlineAsWritten(llvm::Function &function);

/// Built-ins work on a vector element by element. For code that will not be widened, this makes vector instructions of
/// them again where it can. It comes before `inlineCalls`, so that each is done once.
void vectorizeBuiltins(llvm::Module &module, Optimizer &optimizer);

/// Only the inlining, for a function that is not in `done`. That grows.
void inlineInto(llvm::Function &function, Optimizer &optimizer, llvm::SmallPtrSetImpl<llvm::Function *> &done);

/// On a function that the source marks `noinline`. It is part of the stored IR, and binds no target.
inline constexpr const char *noInlineHintAttribute = "weft.noinline";

} // namespace weftc
