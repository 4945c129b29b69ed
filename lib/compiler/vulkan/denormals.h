// OpenCL demands denormal doubles, and Vulkan lets a GPU flush them. These passes are for such a GPU.
#pragma once

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace weftc {

/// Undoes the contraction of doubles. It must run before the built-ins are linked, whose series stay contracted.
void splitDoubleMultiplyAdds(llvm::Module &module);

/// Replaces each operation on doubles that a denormal could change by a call into the library, which has a rare path
/// for them. The function must have no vectors.
void keepDenormalDoubles(llvm::Function &entry);

} // namespace weftc
