// What a benchmark is made of: inputs, a launch, and the output that the host expects.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <ranges>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace weft::bench {

using Bytes = std::vector<std::byte>;

template <class Range> Bytes bytesOf(const Range &values) {
  auto bytes = std::as_bytes(std::span(values));
  return {bytes.begin(), bytes.end()};
}

struct Input {
  Bytes bytes;
};

struct LocalMemory {
  size_t bytes;
};

/// A square image of 8-bit normalised RGBA texels.
struct Image {
  Bytes texels;
  int side;
};

/// The one buffer that a kernel writes.
struct Output {
  size_t bytes;
  /// Says what is wrong with the contents; empty if nothing is.
  std::function<std::string(const void *contents)> findFault;
  /// Every byte before a checked launch. All ones make a NaN, which no tolerance accepts.
  uint8_t initial = 0xff;
};

using Argument = std::variant<int, float, Input, LocalMemory, Image, Output>;

/// A kernel's arguments in order. Vectors become input buffers.
template <class... Values> std::vector<Argument> arguments(const Values &...values) {
  std::vector<Argument> list;
  auto add = [&]<class Value>(const Value &value) {
    if constexpr (std::ranges::range<Value>)
      list.emplace_back(Input{bytesOf(value)});
    else
      list.emplace_back(value);
  };
  (add(values), ...);
  return list;
}

/// What a call such as exp or sin counts for in `Case::operations`: about the length of a good vector routine.
inline constexpr double functionCost = 20;

struct Case {
  std::vector<Argument> arguments;
  std::vector<int> globalSize;
  std::vector<int> localSize; ///< Empty leaves the choice to the driver.
  /// The arithmetic that the algorithm needs, in 32-bit operations. A multiply-add or a 64-bit operation is two.
  double operations = 0;
  bool needsDouble = false;

  /// The size of all buffers and images, which is the least that a launch can move.
  size_t bytes() const;
};

/// How closely an output is compared with its reference.
struct Strictness {
  /// Only every `step`th record and the last are compared. A prime reaches every position in a vector or group.
  int step = 1;
  /// For real numbers, relative to the expected magnitude plus the output's root mean square. Integers must be equal.
  double tolerance = 1e-4;
  /// The share of values that may differ, for kernels in which a rounding error can decide a branch.
  double outliers = 0;

  int nextRecord(int record, int records) const {
    return record == records - 1 ? records : std::min(record + step, records - 1);
  }
};

/// `expected` holds the compared records, one after the other, of `width` elements each.
template <class Element>
Output compareWith(std::vector<Element> expected, int records, int width, Strictness strictness);

/// An output of `records` records. `reference(record)` gives a number, or a range of numbers of a fixed length.
template <class Element = float, class Reference>
Output expect(int records, Reference reference, Strictness strictness = {}) {
  std::vector<Element> expected;
  expected.reserve(records / strictness.step + 2);
  int width = 1;
  for (int record = 0; record < records; record = strictness.nextRecord(record, records)) {
    auto value = reference(record);
    if constexpr (std::ranges::range<decltype(value)>) {
      width = std::ranges::size(value);
      for (auto element : value) expected.push_back(element);
    } else {
      expected.push_back(value);
    }
  }
  return compareWith(std::move(expected), records, width, strictness);
}

/// The sum of `term(0)` to `term(count - 1)`, in double precision.
template <class Term> double sum(int count, Term term) {
  double total = 0;
  for (int index = 0; index < count; ++index) total += term(index);
  return total;
}

/// Inputs that are the same in every run, whichever kernels are chosen.
class Random {
public:
  std::vector<float> reals(int count, float low = 0, float high = 1) {
    std::vector<float> values(count);
    for (float &value : values) value = low + (high - low) * 0x1p-24f * static_cast<float>(next() >> 8);
    return values;
  }

  /// From `low` up to but not including `high`; by default, any 32 bits.
  template <class Element> std::vector<Element> integers(int count, int64_t low = 0, int64_t high = int64_t{1} << 32) {
    std::vector<Element> values(count);
    for (Element &value : values) value = low + static_cast<int64_t>(uint64_t{next()} * (high - low) >> 32);
    return values;
  }

private:
  /// Knuth's MMIX generator. The standard distributions are slower, and differ between libraries.
  uint32_t next() {
    state = state * 6364136223846793005 + 1442695040888963407;
    return state >> 32;
  }

  uint64_t state = 1;
};

} // namespace weft::bench
