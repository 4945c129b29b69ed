// What a launch's specialisation says about the buffers that pointers lead into.
#pragma once

namespace llvm {
class Function;
class MDNode;
class Value;
} // namespace llvm

namespace weft {
struct Specialization;
}

namespace weftc {

/// Records the facts in a function that gets each buffer's address by an invariant load from the block of arguments,
/// whose own address it loads too. Its clones inherit them.
void recordBufferFacts(llvm::Function &function, const weft::Specialization &specialization);

/// Whether the pointer leads into local memory, or a table or buffer within `smallBufferLimit`. The low 32 bits of an
/// offset then decide it, so that index arithmetic may be done in 32 bits and its wrapping does not matter.
bool isInSmallObject(const llvm::Value *pointer);

/// Whether the pointers lead into different address spaces, or into buffers that are known not to overlap.
bool areInDifferentObjects(const llvm::Value *first, const llvm::Value *second);

/// A pointer that is saved and loaded again keeps these facts if the load has its origin as metadata of this kind.
inline constexpr const char *originMetadata = "weft.origin";

/// Null unless the value is a pointer that always leads into the buffer of one argument.
llvm::MDNode *describeOrigin(const llvm::Value *pointer);

} // namespace weftc
