#pragma once

#include "kernel/scalar_type.h"

#include <gtest/gtest.h>

#include <functional>
#include <string>
#include <vector>

namespace weft::test {

/// Without a tolerance, the sign of a zero counts. Any NaN matches any other.
struct Expected {
  Expected(Number value, Number tolerance = 0) : value(value), tolerance(tolerance) {}

  bool accepts(Number result) const;

  Number value, tolerance;
};

/// For operands whose result the specification leaves open.
const Expected anything{0, infinity};

using Operands = std::array<std::vector<Number>, 3>;

/// Every triple of a type's edge values, and then random ones.
Operands edgesAndRandom(const ScalarType &type);

/// The first elements of one work-item's three operands.
struct Vectors {
  const Number *a, *b, *c;
};

using Sizes = std::vector<int>;
const Sizes vectorSizes{2, 3, 4, 8, 16}, allSizes{1, 2, 3, 4, 8, 16};

/// Enough for most functions, since the same macros make every size, and long vectors are slow to compile.
const Sizes shortSizes{1, 3};

/// What follows a type's name for this size: nothing for 1.
std::string sizeSuffix(int size);

/// Evaluates many calls in one kernel and compares them with references. A call's operands are the scalars `a`, `b` and
/// `c` and the vectors `a2` to `c16`. Work-item i's start at index i of the lists, so each value visits each element.
/// A call that needs memory has `scratch[i]`.
class CallBatch {
public:
  CallBatch(const ScalarType &type, Operands operands);

  /// `reference` gives each of the result's `size` elements.
  void add(const std::string &call, const ScalarType &result, int size,
           std::function<Expected(Vectors, int element)> reference);

  /// Adds a call for each size, which replaces every `#`.
  void addElementwise(const std::string &call, const ScalarType &result,
                      const std::function<Expected(Number a, Number b, Number c)> &reference,
                      const Sizes &sizes = shortSizes);

  /// Fails the test once for each call that has a wrong result. `definitions` precedes the kernel.
  void check(const std::string &definitions = "") const;

private:
  struct Call {
    std::string text;
    ScalarType result;
    int size;
    std::function<Expected(size_t item, int element)> reference;
    size_t offset;
  };

  void append(const std::string &call, const ScalarType &result, int size,
              std::function<Expected(size_t, int)> reference);
  std::string source() const;
  void compare(const Call &call, const std::byte *results) const;

  ScalarType type;
  Operands operands;
  size_t itemCount;
  std::vector<Call> calls;
  size_t resultBytes = 0;
};

/// Whether the device has an extension or a feature of OpenCL C.
bool deviceOffers(std::string_view name);

bool deviceOffers(const ScalarType &type);

/// A batch gives such a device no denormal operands, and accepts zero for a denormal result.
bool flushesDenormals(const ScalarType &type);

/// The base of suites that run once for each of several types. Skips a type that the device lacks.
class ForEachType : public testing::TestWithParam<ScalarType> {
protected:
  void SetUp() override;
};

#define INSTANTIATE_FOR_TYPES(Suite, types)                                                                            \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::ValuesIn(types), testing::PrintToStringParamName())

} // namespace weft::test
