// What a device is asked to do, as validated plain data.
#pragma once

#include "support/region.h"
#include "support/small_vector.h"

#include <algorithm>
#include <cstddef>
#include <memory>
#include <variant>
#include <vector>

namespace weft::driver {

struct Code;
class Device;
class Graph;
class Image;
class Program;

/// Bytes that a device has allocated. Commands name them by this handle and an offset.
class Memory {
public:
  virtual ~Memory() = default;
  /// Where kernels see the first byte. Zero for memory that has no fixed address, such as another driver's `cl_mem`.
  virtual uint64_t address() const = 0;
};

/// One side of a copy, or the target of a fill.
struct Endpoint {
  const Memory *memory = nullptr; ///< Null for the host's memory.
  Region region;                  ///< Its start is an offset in `memory`, or else a pointer of the host.

  /// The region with an address as its start. Only for memory that has addresses.
  Region addressed() const { return region.shifted(memory ? memory->address() : 0); }
};

inline bool isOnHost(const Endpoint &endpoint) { return !endpoint.memory; }

/// Does nothing, once what it waits for is done.
struct Marker {
  /// A hint: shared memory that the device will use next, or with `isForHost`, that the host will.
  std::vector<Interval> migrated;
  bool isForHost = false;
};

/// Both regions have the same extent.
struct Copy {
  Endpoint source;
  Endpoint target;
  const Device *peer = nullptr; ///< If set, the target is on this other device, which the command's device `reaches`.
};

struct Fill {
  static constexpr size_t maxPatternSize = 128;

  Endpoint target;
  std::array<std::byte, maxPatternSize> pattern{};
  size_t patternSize = 0; ///< A power of two that divides the length of a row.

  /// The size of the shortest pattern that gives the same bytes.
  size_t period() const {
    size_t size = patternSize;
    while (size > 1 && std::equal(pattern.data(), pattern.data() + size / 2, pattern.data() + size / 2)) size /= 2;
    return size;
  }
};

/// Unused dimensions have size 1 and offset 0.
struct Range {
  uint32_t dimensions = 1;
  Extent offset{0, 0, 0};
  Extent global{1, 1, 1};
  Extent local{0, 0, 0}; ///< Zeros leave the choice to `Program::prepare`.

  /// False if the local size is chosen and leaves a smaller group at the end of a dimension.
  bool hasUniformGroups() const {
    return std::ranges::equal(global, local, [](uint64_t all, uint64_t group) { return !group || all % group == 0; });
  }
};

/// Laid out as `ArgumentInfo` says. A buffer is its address on the device, if it has one. A `local` argument is its
/// offset, an image its `Image::argument`, and a sampler its CLK_* bits. A pipe is passed as a buffer, and a device
/// queue as `abi::queueNumberShift` says.
using ArgumentBlock = SmallVector<std::byte, 160>;

/// The bytes that a buffer, an image or a `local` argument stands for.
struct Binding {
  const Memory *memory = nullptr; ///< Set for a buffer in the device's own memory.
  uint64_t offset = 0;            ///< In `memory`.
  uint64_t size = 0;              ///< Zero for a bare pointer.
};

struct Launch {
  const Code *code = nullptr;
  Program *program = nullptr; ///< Set by `Program::prepare` where kernels can enqueue others.
  Range range;                ///< As `Program::prepare` left it. It is not empty.
  uint64_t localBytes = 0;
  ArgumentBlock arguments;
  SmallVector<Binding, 6> bindings;     ///< One for each argument that `isBound`.
  SmallVector<const Image *, 6> images; ///< One for each image argument.
  uint64_t defaultQueue = 0;            ///< As an argument.
  // What code may assume of the buffer and image arguments. The defaults allow nothing.
  uint64_t largestBuffer = UINT64_MAX;
  uint64_t overlappingArguments = UINT64_MAX; ///< See `argumentBit`.
  bool hasBarePointers = true; ///< The kernel gets shared or device pointers, as arguments or beside them.
  bool mayBuild = true;        ///< If not, `Program::prepare` throws `NeedsBuild` in place of waiting for the compiler.
  /// Only with `Capabilities::checksKernels`: the shared virtual memory that has been allocated, in order.
  std::shared_ptr<const std::vector<Interval>> sharedBlocks;
};

/// Calls a function of this process, under no lock. It may take any time.
struct HostCall {
  void (*function)(void *) = nullptr;
  void *argument = nullptr;
};

/// Runs all the commands of a graph that the device has planned.
struct Replay {
  const Graph *graph = nullptr;
};

using Command = std::variant<Marker, Copy, Fill, Launch, HostCall, Replay>;

/// A marker, copy, fill or launch in a graph.
struct Node {
  const Command *command;
  std::span<const uint32_t> waits; ///< The positions of earlier nodes.
};

} // namespace weft::driver
