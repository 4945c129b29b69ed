#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace weft {

/// Raw bytes: bitcode, machine code or a serialised value.
using Bytes = std::string;

// The numbers of these enumerators are stored in program binaries.
enum class ArgumentKind : uint8_t {
  Value = 0,
  Global = 1,
  Constant = 2,
  Local = 3,
  Image = 4,
  Sampler = 5,
  Pipe = 6,
  Queue = 7
};
enum class ImageAccess : uint8_t { None = 0, ReadOnly = 1, WriteOnly = 2, ReadWrite = 3 };
enum class ModuleKind : uint8_t { Object = 0, Library = 1, Executable = 2 };

struct ArgumentInfo {
  std::string name;
  std::string typeName; ///< As CL_KERNEL_ARG_TYPE_NAME reports it.
  ArgumentKind kind = ArgumentKind::Value;
  ImageAccess access = ImageAccess::None;
  bool isConst = false, isRestrict = false, isVolatile = false;
  uint32_t size = 0;   ///< Bytes in the argument block: the value's size, or 8 for every other kind.
  uint32_t offset = 0; ///< In the argument block, which needs no alignment.

  /// Whether it stands for memory, and so has a `driver::Binding`.
  bool isBound() const {
    return kind != ArgumentKind::Value && kind != ArgumentKind::Sampler && kind != ArgumentKind::Queue;
  }
};

struct KernelInfo {
  std::string name;
  std::string attributes; ///< As CL_KERNEL_ATTRIBUTES reports them.
  std::vector<ArgumentInfo> arguments;
  uint32_t argumentBytes = 0;
  std::array<uint32_t, 3> requiredLocalSize{}; ///< Zeros when the kernel names none.
  uint32_t requiredSubGroupSize = 0;           ///< Zero when the kernel names none.
  uint64_t localBytes = 0;                     ///< Of `local` variables; `local` arguments come on top.
  uint64_t privateBytes = 0;                   ///< Of one work-item's arrays and structures; an estimate.
  bool needsUniformGroups = true;              ///< The local size must divide the global size.
  /// False if nothing that the kernel does depends on how work-items form groups, so that a driver may regroup them.
  bool observesGroups = true;
  bool prints = false;
};

/// Starts the name of a kernel that runs a block. Only other kernels enqueue it.
inline constexpr std::string_view blockKernelPrefix = "__weft_block_";

/// A compiled or linked program, for no target in particular.
struct Module {
  ModuleKind kind = ModuleKind::Executable;
  Bytes bitcode;                   ///< For a SPIR triple. Built-in functions are still calls to their mangled names.
  std::vector<KernelInfo> kernels; ///< In source order, and then the blocks. Only an executable lists them.
  /// Size of the block that holds the program-scope variables. A driver allocates it once for each program and device,
  /// and runs `initializerKernel` on one work-item before the first launch.
  uint64_t globalBytes = 0;

  /// Those that the application sees.
  std::span<const KernelInfo> namedKernels() const {
    return {kernels.begin(), std::ranges::partition_point(kernels, [](const KernelInfo &kernel) {
              return !kernel.name.starts_with(blockKernelPrefix);
            })};
  }
};

/// Only SPIR-V can give a kernel this attribute. The number follows in parentheses.
inline constexpr const char *subGroupCountAttribute = "required_num_sub_groups";

/// Has no arguments and is not among `Module::kernels`. Its code stays loaded as long as the variables live.
inline constexpr const char *initializerKernel = "__weft_initialize";

} // namespace weft
