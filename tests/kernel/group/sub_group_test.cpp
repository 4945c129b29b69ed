// Each sub-group function on its own, in whole and partial sub-groups and with some work-items idle.
#include "harness/device.h"
#include "kernel/group/operations.h"
#include "kernel/group/sub_group_size.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <bit>
#include <functional>
#include <optional>

namespace weft::test {
namespace {

/// A sub-group as one of its work-items sees it.
struct View {
  unsigned lane, width;
  unsigned active; ///< A bit for each work-item that makes the call.
  const Number *values;

  bool isActive(unsigned other) const { return other < width && (active >> other & 1); }
  std::optional<Number> at(unsigned other) const {
    return isActive(other) ? std::optional(values[other]) : std::nullopt;
  }

  /// The active lanes from `first` up to `end` whose value is greater than `bound`.
  unsigned above(Number bound, unsigned first, unsigned end) const {
    unsigned lanes = 0;
    for (unsigned other = first; other < end; ++other)
      lanes |= unsigned{isActive(other) && values[other] > bound} << other;
    return lanes;
  }
};

/// Empty where the specification leaves the result open.
using Reference = std::function<std::optional<Number>(const View &)>;

enum class Callers { All, Some };

/// Evaluates many expressions of a value `x` and the sub-group local id `lane` in one kernel.
class Calls {
public:
  explicit Calls(const ScalarType &type, unsigned requiredSize = 0) : type_(type), requiredSize_(requiredSize) {}

  unsigned width() const { return subGroupSize(device_, requiredSize_); }

  void add(std::string text, Reference reference) { calls_.emplace_back(std::move(text), std::move(reference)); }

  /// Adds `prefix` followed by reduce, scan_inclusive and scan_exclusive.
  void addArithmetic(std::string_view prefix, std::string_view operation) {
    auto name = [&](std::string_view kind) { return fmt::format("{}_{}_{}(x)", prefix, kind, operation); };
    add(name("reduce"), [=, this](const View &view) { return fold(operation, view, 0, view.width); });
    add(name("scan_inclusive"), [=, this](const View &view) { return fold(operation, view, 0, view.lane + 1); });
    add(name("scan_exclusive"), [=, this](const View &view) { return fold(operation, view, 0, view.lane); });
  }

  void addClustered(std::string_view operation, unsigned size) {
    add(fmt::format("sub_group_clustered_reduce_{}(x, {})", operation, size),
        [=, this](const View &view) { return fold(operation, view, view.lane & -size, (view.lane & -size) + size); });
  }

  void check(Callers callers, const std::vector<Number> &values) const {
    // A third of the sub-groups make the calls whole, and the rest with few or many work-items idle.
    std::vector<cl_int> isCaller(itemCount, 1);
    std::mt19937 generator(width());
    for (size_t item = 0; callers == Callers::Some && item < itemCount; ++item)
      isCaller[item] = generator() % 3 >= (item % groupSize / width() + item / groupSize) % 3;

    std::vector<std::byte> results(calls_.size() * itemCount * type_.bytes());
    device_.run(device_.build(source(callers), "-cl-std=CL3.0"), itemCount, groupSize, results, type_.pack(values),
                std::as_const(isCaller));
    for (size_t call = 0; call < calls_.size(); ++call)
      compare(calls_[call], &results[call * itemCount * type_.bytes()], values, isCaller);
  }

  void check(Callers callers) const { check(callers, exactOperands(type_, itemCount)); }

  /// At every width but 1, each group ends with a partial sub-group.
  static constexpr size_t groupSize = 75, itemCount = 6 * groupSize;

private:
  using Call = std::pair<std::string, Reference>;

  Number fold(std::string_view operation, const View &view, unsigned first, unsigned end) const {
    Number total = identityOf(operation, type_);
    for (unsigned lane = first; lane < end; ++lane)
      if (view.isActive(lane)) total = applyOperation(operation, type_, total, view.values[lane]);
    return total;
  }

  std::string source(Callers callers) const {
    std::string text =
        fmt::format(R"(#pragma OPENCL EXTENSION cl_khr_fp16 : enable
      typedef {0} T;
      typedef {0}3 T3;
      {1} kernel void test(global T *results, global const T *values, global const int *isCaller) {{
        uint i = get_global_id(0), lane = get_sub_group_local_id();
        T x = values[i];
        if ({2}) {{
      )",
                    type_.name, sizeAttribute(requiredSize_), callers == Callers::All ? "true" : "isCaller[i]");
    for (size_t call = 0; call < calls_.size(); ++call)
      text += fmt::format("results[{} + i] = {};\n", call * itemCount, calls_[call].first);
    return text + "}}";
  }

  void compare(const Call &call, const std::byte *results, const std::vector<Number> &values,
               const std::vector<cl_int> &isCaller) const {
    unsigned compared = 0, size = width();
    for (size_t item = 0; item < itemCount; ++item) {
      unsigned lane = item % groupSize % size;
      size_t first = item - lane;
      View view{lane, size, 0, &values[first]};
      for (unsigned other = 0; other < size && first % groupSize + other < groupSize; ++other)
        view.active |= unsigned(isCaller[first + other]) << other;
      std::optional<Number> expected = isCaller[item] ? call.second(view) : std::nullopt;
      if (!expected) continue;
      ++compared;
      ASSERT_EQ(type_.read(results + item * type_.bytes()), *expected)
          << fmt::format("{} in lane {} of {}, with the lanes {:#x} active", call.first, lane, size, view.active);
    }
    EXPECT_TRUE(compared != 0 || size == 1) << call.first;
  }

  Device device_;
  ScalarType type_;
  unsigned requiredSize_;
  std::vector<Call> calls_;
};

void addExchanges(Calls &calls) {
  unsigned last = calls.width() - 1, cluster = std::min(calls.width(), 4U);
  calls.add(fmt::format("sub_group_shuffle(x, (lane * lane + 3) & {})", last),
            [=](const View &view) { return view.at((view.lane * view.lane + 3) & last); });
  calls.add(fmt::format("sub_group_shuffle(x, (lane + (x > 0)) & {})", last),
            [=](const View &view) { return view.at((view.lane + (view.values[view.lane] > 0)) & last); });
  calls.add("sub_group_shuffle_xor(x, 3)", [](const View &view) { return view.at(view.lane ^ 3); });
  calls.add("sub_group_shuffle_up(x, 2)", [](const View &view) { return view.at(view.lane - 2); });
  calls.add("sub_group_shuffle_down(x, 1)", [](const View &view) { return view.at(view.lane + 1); });
  calls.add("sub_group_rotate(x, -3)", [=](const View &view) { return view.at((view.lane - 3) & last); });
  calls.add(fmt::format("sub_group_clustered_rotate(x, 7, {})", cluster),
            [=](const View &view) { return view.at(view.lane / cluster * cluster + (view.lane + 7) % cluster); });
  calls.add("sub_group_broadcast_first(x)", [](const View &view) { return view.at(std::countr_zero(view.active)); });
  calls.add(fmt::format("sub_group_non_uniform_broadcast(x, {})", last),
            [=](const View &view) { return view.at(last); });
  calls.add("sub_group_non_uniform_broadcast((T3)(0, 0, x), 0).z", [](const View &view) { return view.at(0); });
  calls.add("sub_group_non_uniform_all_equal((T)(lane % 8 < 3 ? 1 : 2))",
            [](const View &view) { return (view.active & 0x07070707) == 0 || (view.active & ~0x07070707) == 0; });
}

/// `own` holds x, and `other` the lane. `element` picks a scalar from a result.
void addIntelShuffles(Calls &calls, std::string_view own, std::string_view other, std::string_view element) {
  unsigned width = calls.width();
  auto add = [&](const std::string &call, const Reference &reference) {
    calls.add(fmt::format("intel_sub_group_{}{}", call, element), reference);
  };
  auto otherAt = [](const View &view, unsigned lane) {
    return view.isActive(lane) ? std::optional<Number>(lane) : std::nullopt;
  };
  add(fmt::format("shuffle({}, lane * 3 % {})", own, width),
      [=](const View &view) { return view.at(view.lane * 3 % width); });
  add(fmt::format("shuffle_xor({}, lane / 2)", own),
      [](const View &view) { return view.at(view.lane ^ view.lane / 2); });
  add(fmt::format("shuffle_down({}, {}, lane % 3 + 1)", own, other), [=](const View &view) {
    unsigned index = view.lane + view.lane % 3 + 1;
    return index < width ? view.at(index) : otherAt(view, index - width);
  });
  add(fmt::format("shuffle_up({}, {}, 3)", other, own),
      [=](const View &view) { return view.lane >= 3 ? view.at(view.lane - 3) : otherAt(view, view.lane + width - 3); });
}

class SubGroupOfType : public testing::TestWithParam<ScalarType> {};

TEST_P(SubGroupOfType, FunctionsOfAllWorkItemsSkipTheLanesBeyondTheGroup) {
  Calls calls(GetParam());
  for (std::string_view operation : {"add", "min", "max"}) calls.addArithmetic("sub_group", operation);
  unsigned lane = std::min(calls.width() - 1, 2U);
  calls.add(fmt::format("sub_group_broadcast(x, {})", lane), [=](const View &view) { return view.at(lane); });
  calls.add("sub_group_broadcast((T3)(0, x, 0), 0).y", [](const View &view) { return view.at(0); });
  calls.check(Callers::All);
}

TEST_P(SubGroupOfType, NonUniformArithmeticCountsOnlyActiveWorkItems) {
  Calls calls(GetParam());
  std::vector<std::string_view> operations{"add", "mul", "min", "max"};
  if (!GetParam().isReal()) operations.insert(operations.end(), {"and", "or", "xor"});
  unsigned cluster = 1;
  for (std::string_view operation : operations) {
    calls.addArithmetic("sub_group_non_uniform", operation);
    calls.addClustered(operation, cluster = cluster < calls.width() ? cluster * 2 : 1);
  }
  calls.check(Callers::Some);
}

TEST_P(SubGroupOfType, ExchangesMoveWholeValues) {
  Calls calls(GetParam());
  addExchanges(calls);
  std::vector<Number> values = GetParam().random(Calls::itemCount, 1);
  std::ranges::replace_if(values, [](Number value) { return std::isnan(value); }, 0);
  calls.check(Callers::Some, values);
}

TEST_P(SubGroupOfType, IntelShufflesReachIntoASecondValue) {
  Calls calls(GetParam());
  addIntelShuffles(calls, "x", "(T)lane", "");
  for (int size : {2, 3, 4, 8, 16}) {
    auto vector = [&](const char *value) { return fmt::format("(({}{}){})", GetParam().name, size, value); };
    addIntelShuffles(calls, vector("x"), vector("(T)lane"), fmt::format(".s{:x}", size - 1));
  }
  calls.check(Callers::Some);
}

TEST(IntelSubGroups, NarrowIntegersHaveArithmeticAndBroadcasts) {
  for (const ScalarType &type : {charType, ucharType, shortType, ushortType}) {
    Calls calls(type);
    for (std::string_view operation : {"add", "min", "max"}) calls.addArithmetic("intel_sub_group", operation);
    calls.add("intel_sub_group_broadcast(x, 0)", [](const View &view) { return view.at(0); });
    calls.check(Callers::All);
  }
}

INSTANTIATE_TEST_SUITE_P(, SubGroupOfType, testing::ValuesIn(scalarTypes), testing::PrintToStringParamName());

class SubGroupOfSize : public testing::TestWithParam<unsigned> {};

TEST_P(SubGroupOfSize, ArithmeticAndExchangesSpanTheSize) {
  Calls calls(longType, GetParam());
  calls.addArithmetic("sub_group_non_uniform", "add");
  for (unsigned size = 1; size <= calls.width(); size *= 2) calls.addClustered("max", size);
  addExchanges(calls);
  addIntelShuffles(calls, "x", "(T)lane", "");
  calls.check(Callers::Some);
}

TEST_P(SubGroupOfSize, VotesCountOnlyActiveWorkItems) {
  Calls calls(intType, GetParam());
  unsigned cluster = std::min(calls.width(), 4U);
  // Rare, even and common predicates, so that each vote goes both ways. True is not only 1.
  for (int bound : {-2'000'000'000, 0, 2'000'000'000}) {
    auto add = [&](const std::string &function, std::string_view operation, auto range, std::string more = "") {
      calls.add(fmt::format("{}(x > {} ? 2 << lane % 4 : 0{}) != 0", function, bound, more), [=](const View &view) {
        auto [first, end] = range(view);
        unsigned lanes = view.above(bound, first, end);
        if (operation == "and") return lanes == view.above(-infinity, first, end);
        return operation == "or" ? lanes != 0 : std::popcount(lanes) % 2 == 1;
      });
    };
    auto all = [](const View &view) { return std::pair(0U, view.width); };
    add("sub_group_non_uniform_all", "and", all);
    add("sub_group_non_uniform_any", "or", all);
    for (const char *operation : {"and", "or", "xor"}) {
      auto name = [&](std::string_view kind) { return fmt::format("sub_group_{}_logical_{}", kind, operation); };
      add(name("non_uniform_reduce"), operation, all);
      add(name("non_uniform_scan_inclusive"), operation, [](const View &view) { return std::pair(0U, view.lane + 1); });
      add(name("non_uniform_scan_exclusive"), operation, [](const View &view) { return std::pair(0U, view.lane); });
      add(
          name("clustered_reduce"), operation,
          [=](const View &view) { return std::pair(view.lane & -cluster, (view.lane & -cluster) + cluster); },
          fmt::format(", {}", cluster));
    }
  }
  calls.add("sub_group_elect() != 0", [](const View &view) { return int(view.lane) == std::countr_zero(view.active); });
  calls.check(Callers::Some);
}

TEST_P(SubGroupOfSize, VotesOfAllWorkItemsSkipTheLanesBeyondTheGroup) {
  Calls calls(intType, GetParam());
  calls.add("sub_group_all(x > -2000000000) != 0",
            [](const View &view) { return view.above(-2e9, 0, view.width) == view.active; });
  calls.add("sub_group_any(x > 2000000000) != 0", [](const View &view) { return view.above(2e9, 0, view.width) != 0; });
  calls.check(Callers::All);
}

TEST_P(SubGroupOfSize, BallotsHaveABitForEachLaneAndIgnoreTheRest) {
  Calls calls(uintType, GetParam());
  // The bits of `pattern` for the lanes from `first` up to `end`.
  auto bits = [](unsigned long pattern, unsigned first, unsigned end) {
    return unsigned(pattern % (1UL << end) >> first << first);
  };
  auto own = [](const View &view) { return static_cast<unsigned>(view.values[view.lane]); };
  calls.add("sub_group_ballot(x > 1U << 31).x", [](const View &view) { return view.above(1U << 31, 0, view.width); });
  calls.add("any(sub_group_ballot(1).yzw != 0)", [](const View &) { return 0; });
  calls.add("sub_group_inverse_ballot((uint4)0x9c3a65d1) != 0",
            [](const View &view) { return 0x9c3a65d1 >> view.lane & 1; });
  calls.add("sub_group_ballot_bit_extract((uint4)x, lane / 2) != 0",
            [=](const View &view) { return own(view) >> view.lane / 2 & 1; });
  calls.add("sub_group_ballot_bit_count((uint4)x)",
            [=](const View &view) { return std::popcount(bits(own(view), 0, view.width)); });
  calls.add("sub_group_ballot_inclusive_scan((uint4)x)",
            [=](const View &view) { return std::popcount(bits(own(view), 0, view.lane + 1)); });
  calls.add("sub_group_ballot_exclusive_scan((uint4)x)",
            [=](const View &view) { return std::popcount(bits(own(view), 0, view.lane)); });
  calls.add("sub_group_ballot_find_lsb((uint4)(x << lane))", [](const View &view) { return view.lane; });
  calls.add("sub_group_ballot_find_msb((uint4)x)",
            [=](const View &view) { return std::bit_width(bits(own(view), 0, view.width)) - 1; });
  calls.add("get_sub_group_eq_mask().x", [=](const View &view) { return bits(~0UL, view.lane, view.lane + 1); });
  calls.add("get_sub_group_ge_mask().x", [=](const View &view) { return bits(~0UL, view.lane, view.width); });
  calls.add("get_sub_group_gt_mask().x", [=](const View &view) { return bits(~0UL, view.lane + 1, view.width); });
  calls.add("get_sub_group_le_mask().x", [=](const View &view) { return bits(~0UL, 0, view.lane + 1); });
  calls.add("get_sub_group_lt_mask().x", [=](const View &view) { return bits(~0UL, 0, view.lane); });
  calls.check(Callers::Some);
}

INSTANTIATE_FOR_SUB_GROUP_SIZES(SubGroupOfSize);

} // namespace
} // namespace weft::test
