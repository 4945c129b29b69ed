#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace weft::test {

/// Unused dimensions have size 1 and offset 0.
struct Range {
  unsigned dimensions = 1;
  std::array<size_t, 3> offset{0, 0, 0};
  std::array<size_t, 3> global{1, 1, 1};
  std::array<size_t, 3> local{1, 1, 1};
  bool leavesLocalSizeOpen = false; ///< Then the kernel does not depend on `local`.

  size_t items() const { return global[0] * global[1] * global[2]; }
  size_t groupItems() const { return local[0] * local[1] * local[2]; }
  size_t groups(unsigned dimension) const { return (global[dimension] + local[dimension] - 1) / local[dimension]; }
};

struct Buffer {
  std::string name;
  std::string bytes;
};

/// A launch of the kernel `test`, whose arguments are the buffers and then `count`. It has no undefined behaviour and
/// no race, with one exception that Weft tolerates: some work-items may return while others go on to a barrier.
struct Case {
  std::string source;
  std::string standard;   ///< The -cl-std option.
  bool contracts = false; ///< The compiler may fuse multiplications with additions, so the result is up to it.
  Range range;
  std::vector<Buffer> buffers;
  int32_t count = 0;
};

/// Spin locks need a device on which work-items may wait for each other.
Case generateCase(uint64_t seed, bool usesLocks);

} // namespace weft::test
