// The scopes of atomics and fences, for GPUs and Arm. lib/kernel drops them, since on x86 the widest costs nothing.
#pragma once

#include <llvm/IR/Module.h>

namespace weftc {

/// With the numbers of OpenCL C's `memory_scope`. A group serves for a sub-group and for a work-item.
enum class MemoryScope : uint8_t { Group = 1, Device = 2, AllDevices = 3 };

/// Those of `cl_mem_fence_flags`.
inline constexpr uint32_t localFence = 1, globalFence = 2, imageFence = 4;

/// Gives each atomic instruction the scope that its built-in's caller asks for, or else the device. The built-ins must
/// be linked. They then branch on their scope, which folds where they are inlined with a constant.
void applyMemoryScopes(llvm::Module &module);

MemoryScope scopeOf(const llvm::Instruction &atomic);

/// For a value of `memory_scope`.
MemoryScope scopeNumbered(uint64_t number);

} // namespace weftc
