#pragma once

#include "binary/launch_abi.h"
#include "binary/module.h"

#include <compare>
#include <string_view>
#include <variant>

namespace weft {

/// A way to run a kernel on the CPU other than the one that the cost model picks. All give the same results.
enum class Variant : uint8_t {
  Modelled,
  Interchanged, ///< A whole group takes each round of the main loop before any work-item takes the next.
  Serial,       ///< One work-item at a time, with its inner loops vectorised.
  Lanes,        ///< Work-items in the lanes, where the model picks `Serial`.
  OtherAxis,    ///< The lanes run along the next best dimension.
  LargerTile,
  SmallerTile,
  OtherBarriers, ///< The group runs in lockstep where the model splits it at its barriers, and the other way round.
};

/// For the log and the settings, in the order of the enumerators.
inline constexpr std::array<std::string_view, 8> variantNames{
    "modelled", "interchanged", "serial", "lanes", "other-axis", "larger-tile", "smaller-tile", "other-barriers"};

struct FixedArgument {
  uint32_t index;
  uint64_t value;
};

/// Stands for the argument at that offset of the argument block. The last bit is shared by all further ones.
constexpr uint64_t argumentBit(uint64_t offset) { return uint64_t{1} << (offset / 8 < 63 ? offset / 8 : 63); }

/// What the generated code may assume about its launches. The default assumes nothing: the general version.
struct Specialization {
  std::array<uint32_t, 3> localSize{}; ///< Zeros for any. Otherwise every group has exactly this size.
  /// The `argumentBit` of each buffer argument that may overlap another.
  uint64_t overlappingArguments = UINT64_MAX;
  bool zeroOffset = false;     ///< For a GPU, also that the range is a single grid.
  bool smallIds = false;       ///< In each dimension, offset plus global size is at most `smallIdLimit`.
  bool smallBuffers = false;   ///< No buffer or image, nor the program's variables, exceeds `smallBufferLimit`.
  bool exceedsCache = false;   ///< A hint: what the launch writes is more than the caches hold.
  bool manyTinyGroups = false; ///< A hint: each thread gets long runs in x of groups that fill no vector.
  bool fewItems = false; ///< A hint: a GPU has room for all work-items at once, however many registers each takes.
  uint8_t shortAxes = 0; ///< A hint: a bit for each dimension in which the range fills only a small part of a vector.
  Variant variant = Variant::Modelled;
  /// For the kernel's first image and sampler arguments in order: the `abi::formatTag` or the sampler's bits, or zero
  /// for any. Known tags remove the branches on format, addressing and filter.
  std::array<uint16_t, 8> tags{};
  uint8_t textures = 0; ///< A bit for each of those images that a GPU's texture units can read.

  auto operator<=>(const Specialization &) const = default;
};

/// Leaves room below 2^31 for the idle lanes of the last vector.
inline constexpr uint64_t smallIdLimit = (uint64_t{1} << 31) - 4096;

/// Leaves room below 2^31 for the offsets of idle lanes.
inline constexpr uint64_t smallBufferLimit = uint64_t{1} << 30;

/// No choice that is made only for speed takes the scratch memory of a thread above this.
inline constexpr uint64_t optionalScratchBytes = 1 << 20;

/// The sub-group sizes that a kernel may require.
inline constexpr std::array<uint32_t, 4> subGroupSizes{4, 8, 16, 32};

struct CpuTarget {
  std::string name;    ///< As `processor::targetName` gives it.
  uint32_t lanes = 1;  ///< Work-items in a vector and in a sub-group: 16, 8 or 4, or 1 to turn the vectoriser off.
  bool checks = false; ///< The code is for checked mode, as check_abi.h says.

  /// Work-items in each of a kernel's sub-groups but a group's last. They are consecutive in the linear local id.
  uint32_t subGroupSize(uint32_t required) const { return required ? required : lanes; }

  auto operator<=>(const CpuTarget &) const = default;
};

struct CudaTarget {
  uint32_t architecture = 0; ///< 90 for sm_90.
  uint32_t ptxVersion = 0;   ///< 78 for PTX 7.8.
};

/// The whole module, for any OpenCL driver.
struct SpirvTarget {};

struct Level0Target {
  uint32_t spirvMinorVersion = 0;
  uint32_t subGroupSize = 0; ///< For kernels that use sub-groups and require no size.
};

struct VulkanTarget {
  uint32_t subgroupSize = 32; ///< The GPU's own.
  // Each is the sum of the widths of floats, 16, 32 and 64, for which a shader may ask for it.
  uint32_t keepsSpecialValues = 32, keepsDenormals = 0, roundsToEven = 0;
  uint32_t maxPrivateBytes = 128 << 10; ///< Of the private arrays of one work-item.

  /// Work-items in each of a kernel's sub-groups but a group's last.
  uint32_t subGroupSize(uint32_t required) const { return required ? required : subgroupSize < 32 ? subgroupSize : 32; }
};

using Target = std::variant<CpuTarget, CudaTarget, SpirvTarget, Level0Target, VulkanTarget>;

/// An image that the code reads through the texture units, with one sampler. It is a further parameter of the kernel.
struct Texture {
  uint32_t image;   ///< Its position among the kernel's images.
  uint32_t sampler; ///< CLK_* bits.

  bool operator==(const Texture &) const = default;
};

/// What cl_nv_compiler_options asks of NVIDIA's assembler.
struct AssemblerOptions {
  uint32_t maxRegisters = 0; ///< Zero for no limit.
  uint32_t optimizationLevel = 4;
  bool isVerbose = false;
};

/// What a Vulkan shader needs beside its code. See vulkan_abi.h.
struct Shader {
  std::vector<uint32_t> pushedWords; ///< For each push constant, its index among the words of the launch block.
  Bytes constants;                   ///< The kernel's `constant` variables and its strings.
  std::vector<uint64_t> relocations; ///< Where those hold an offset, to which their own address is to be added.
  uint32_t localWordBytes = 4;       ///< The unit of `abi::localWordsConstant`.
};

/// Machine code for one kernel.
struct KernelCode {
  Bytes image;         ///< An ELF shared object, as launch_abi.h says; PTX, as cuda_abi.h says; or SPIR-V.
  std::string options; ///< For the compiler that takes the SPIR-V.
  AssemblerOptions assembler;
  std::vector<Texture> textures;
  Shader shader;
  uint32_t axis = 0; ///< The dimension that lanes run along. It changes places with x in `tile`.
  /// Work-items in x and y that the code runs at once. Local sizes that are multiples of these waste no lanes.
  std::array<uint32_t, 2> tile{1, 1};
  uint64_t scratchFixed = 0;
  uint64_t scratchPerItem = 0;
  /// The integer arguments that bound loops, divide or scale indices, so that knowing them may give better code.
  std::vector<uint32_t> shapingArguments;
  std::vector<FixedArgument> fixedArguments; ///< The code is only for launches with these values.
  std::vector<Variant> runnersUp;            ///< Those that may be faster, the most promising first.
  bool mayWait = false;      ///< A work-item may wait in a loop for another, which may be of another group.
  bool mayLock = false;      ///< Only known in checked mode: that may order accesses to other memory, as a lock does.
  bool enqueues = false;     ///< It uses a service of device-side enqueue.
  bool isChecked = false;    ///< Then its tile is one sub-group, or one work-item.
  bool isDebuggable = false; ///< The kernel was built with -g.

  /// Scratch memory that each thread needs for groups of `items` work-items.
  uint64_t scratchBytes(uint64_t items) const { return scratchFixed + scratchPerItem * (items + abi::scratchPadding); }
};

} // namespace weft
