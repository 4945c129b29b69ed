// For a GPU that may flush denormals. OpenCL allows that for floats, but demands denormal doubles.
#pragma once

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace weftc {

/// Vulkan lets one instruction flush a float and the next one keep it. So the built-ins that scale or order denormals
/// get zeros in their place. It must run before the built-ins are linked.
void flushFloatArguments(llvm::Module &module);

/// Undoes the contraction of doubles. It must run before the built-ins are linked, whose series stay contracted.
void splitDoubleMultiplyAdds(llvm::Module &module);

/// Replaces each operation on doubles that a denormal could change by a call into the library, which has a rare path
/// for them. The function must have no vectors.
void keepDenormalDoubles(llvm::Function &entry);

} // namespace weftc
