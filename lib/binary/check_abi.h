// What checked code and the CPU driver agree on. The code tests bounds itself, and asks the driver about the rest.
#pragma once

#include <cstdint>

namespace weft::abi {

/// Memory that a pointer comes from and must stay within.
struct Object {
  uint64_t start; ///< Zero for a variable, whose address only the code knows.
  uint64_t size;
  uint64_t isTracked; ///< Not zero if some of it may be unwritten, so that accesses go to `Checks::track`.
  const char *name;   ///< As a report has it: "argument 'x'".
};

/// An access or a barrier in the code.
struct Site {
  /// A volatile read counts as atomic, as kernels use it before a compare-and-swap.
  enum class Kind : uint64_t { Read, Write, AtomicRead, AtomicWrite, Barrier, SubGroupBarrier };

  Kind kind;
  /// Not zero if the kernel uses what the memory held. An atomic addition does, and a store to one component of a
  /// vector does not, though it starts with a load.
  uint64_t usesContents;
  const char *place; ///< The file and line.

  bool writes() const { return kind == Kind::Write || kind == Kind::AtomicWrite; }
  bool isAtomic() const { return kind == Kind::AtomicRead || kind == Kind::AtomicWrite; }
};

/// `item` is the linear local id. When a call gives zero, the work-item ends.
struct Checks {
  const Object *const *arguments; ///< For each argument that is a pointer.
  /// For a pointer that was read from memory or made from an integer.
  const Object *(*locate)(Checks *, uint64_t address);
  /// Comes before an access that does not lie within its object.
  uint32_t (*stray)(Checks *, const Site *, uint64_t item, const Object *, uint64_t offset, uint64_t bytes);
  /// Follows each access that is atomic or may be to local memory.
  uint32_t (*touch)(Checks *, const Site *, uint64_t item, const Object *, uint64_t offset, uint64_t address,
                    uint64_t bytes);
  uint32_t (*arrive)(Checks *, const Site *, uint64_t item);
  /// Comes before each permitted access to an object that `isTracked`.
  uint32_t (*track)(Checks *, const Site *, uint64_t item, const Object *, uint64_t address, uint64_t bytes);
  /// Stands for the pixels of all images, which are tracked but need no bounds.
  const Object *pixels;
};

} // namespace weft::abi
