#include "harness/device.h"
#include "kernel/call_batch.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace weft::test {
namespace {

using Whole = __int128;
using Update = std::function<Whole(Whole held, Whole b, Whole c)>;

/// Checks what operations on uncontended objects return and leave. They see the object as `p`, which first holds `a`.
class Atomic : public ForEachType {
protected:
  void add(const std::string &objectType, const std::string &operation, const Update &update) {
    std::string name = fmt::format("apply{}", operationCount++);
    definitions += fmt::format("{0}2 {1}(global {0} *object, {0} a, {0} b, {0} c) {{\n"
                               "  volatile global {2} *p = (global {2} *)object;\n"
                               "  *object = a;\n"
                               "  {0} before = {3};\n"
                               "  return ({0}2)(before, *object);\n"
                               "}}\n",
                               type.name, name, objectType, operation);
    batch.add(fmt::format("{}(scratch + i, a, b, c) /* {} */", name, operation), type, 2,
              [this, update](Vectors v, int element) {
                return element == 0 ? v.a[0] : type.fromBits(update(v.a[0], v.b[0], v.c[0]));
              });
  }

  void check() const { batch.check(definitions); }

  const ScalarType type = GetParam();

private:
  CallBatch batch{type, edgesAndRandom(type)};
  std::string definitions;
  int operationCount = 0;
};

const std::vector<std::pair<const char *, Update>> arithmetic{
    {"add", [](Whole a, Whole b, Whole) { return a + b; }},
    {"sub", [](Whole a, Whole b, Whole) { return a - b; }},
    {"and", [](Whole a, Whole b, Whole) { return a & b; }},
    {"or", [](Whole a, Whole b, Whole) { return a | b; }},
    {"xor", [](Whole a, Whole b, Whole) { return a ^ b; }},
    {"min", [](Whole a, Whole b, Whole) { return std::min(a, b); }},
    {"max", [](Whole a, Whole b, Whole) { return std::max(a, b); }},
};

bool offersEveryOrder() {
  return deviceOffers("__opencl_c_atomic_order_seq_cst") && deviceOffers("__opencl_c_atomic_scope_device");
}

Whole keep(Whole a, Whole, Whole) { return a; }
Whole exchange(Whole, Whole b, Whole) { return b; }
Whole exchangeIfEqual(Whole a, Whole b, Whole c) { return a == b ? c : a; }

TEST_P(Atomic, LegacyFunctionsReturnTheOldValueAndLeaveTheNew) {
  std::string object(type.name);
  for (std::string_view prefix : {"atom", "atomic"}) {
    if (prefix == "atomic" && type.bits == 64) continue;
    for (const auto &[name, update] : arithmetic) add(object, fmt::format("{}_{}(p, b)", prefix, name), update);
    add(object, fmt::format("{}_inc(p)", prefix), [](Whole a, Whole, Whole) { return a + 1; });
    add(object, fmt::format("{}_dec(p)", prefix), [](Whole a, Whole, Whole) { return a - 1; });
    add(object, fmt::format("{}_xchg(p, b)", prefix), exchange);
    add(object, fmt::format("{}_cmpxchg(p, b, c)", prefix), exchangeIfEqual);
  }
  check();
}

TEST_P(Atomic, C11FunctionsReturnTheOldValueAndLeaveTheNew) {
  if (!offersEveryOrder()) GTEST_SKIP();
  std::string object = fmt::format("atomic_{}", type.name);
  for (const auto &[name, update] : arithmetic) add(object, fmt::format("atomic_fetch_{}(p, b)", name), update);
  for (const char *order : {"relaxed", "acquire", "release", "acq_rel", "seq_cst"})
    add(object, fmt::format("atomic_exchange_explicit(p, b, memory_order_{}, memory_scope_work_group)", order),
        exchange);
  add(object, "atomic_load(p)", keep);
  add(object, "(atomic_init(p, b), a)", exchange);
  add(object, "(atomic_store(p, b), a)", exchange);
  add(object, "(atomic_compare_exchange_strong(p, &b, c), b)", exchangeIfEqual);
  add(object,
      "(*object = atomic_compare_exchange_strong_explicit(p, &b, c, memory_order_acq_rel, memory_order_acquire), b)",
      [](Whole a, Whole b, Whole) { return a == b; });
  check();
}

INSTANTIATE_FOR_TYPES(Atomic, (std::array{intType, uintType, longType, ulongType}));

constexpr int itemCount = 1 << 14, groupSize = 64;

TEST(ContendedAtomic, CountersGiveEachWorkItemItsOwnTicket) {
  constexpr const char *source = R"(
    kernel void test(global int *counter, global int *tickets) {
      local int inGroup, start;
      if (get_local_id(0) == 0) inGroup = 0;
      barrier(CLK_LOCAL_MEM_FENCE);
      int ticket = atomic_inc(&inGroup);
      barrier(CLK_LOCAL_MEM_FENCE);
      if (ticket == 0) start = atomic_add(counter, inGroup);
      barrier(CLK_LOCAL_MEM_FENCE);
      tickets[get_global_id(0)] = start + ticket;
    })";
  Device device;
  std::vector<int> tickets(itemCount), expected(itemCount);
  device.run(device.build(source), itemCount, groupSize, std::vector{0}, tickets);
  std::ranges::sort(tickets);
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_EQ(tickets, expected);
}

TEST(ContendedAtomic, FloatingPointObjectsLoseNoUpdate) {
  if (!offersEveryOrder() || !deviceOffers("cl_ext_float_atomics")) GTEST_SKIP();
  constexpr const char *source = R"(
    kernel void test(global atomic_double *sum, global float *last, global float *previous,
                     global atomic_float *least, global atomic_float *greatest) {
      double seen = atomic_load_explicit(sum, memory_order_relaxed);
      while (!atomic_compare_exchange_weak(sum, &seen, seen + 0.5)) {}
      previous[get_global_id(0)] = atomic_xchg(last, get_global_id(0) + 1.0f);
      atomic_fetch_min(least, 100.0f - get_global_id(0));
      atomic_fetch_max(greatest, 100.0f - get_global_id(0));
    })";
  Device device;
  std::vector sum{0.0};
  std::vector<float> last{0}, least{0}, greatest{0}, previous(itemCount), expected(itemCount + 1);
  device.run(device.build(source, "-cl-std=CL3.0"), itemCount, groupSize, sum, last, previous, least, greatest);
  EXPECT_EQ(sum[0], 0.5 * itemCount);
  EXPECT_EQ(least[0], 101 - itemCount);
  EXPECT_EQ(greatest[0], 100);
  previous.push_back(last[0]);
  std::ranges::sort(previous);
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_EQ(previous, expected);
}

TEST(ContendedAtomic, FloatingPointSumsKeepDenormals) {
  if (!deviceOffers("cl_ext_float_atomics")) GTEST_SKIP();
  constexpr const char *source = R"(
    kernel void test(global atomic_float *tiny, global atomic_double *total) {
      local atomic_float inGroup;
      if (get_local_id(0) == 0) atomic_init(&inGroup, 0);
      barrier(CLK_LOCAL_MEM_FENCE);
      atomic_fetch_add(tiny, 0x1p-149f);
      atomic_fetch_add(total + 1, 0x1p-1074);
      atomic_fetch_add_explicit(&inGroup, 0.25f, memory_order_relaxed, memory_scope_work_group);
      barrier(CLK_LOCAL_MEM_FENCE);
      if (get_local_id(0) == 0) atomic_fetch_sub(total, (double)atomic_load(&inGroup));
    })";
  constexpr int items = 8 * groupSize;
  Device device;
  std::vector tiny{0.0F};
  std::vector total{0.0, 0.0};
  device.run(device.build(source, "-cl-std=CL3.0"), items, groupSize, tiny, total);
  if (!flushesDenormals(floatType)) EXPECT_EQ(tiny[0], items * 0x1p-149F);
  EXPECT_EQ(total[0], -0.25 * items);
  EXPECT_EQ(total[1], items * 0x1p-1074);
}

TEST(ContendedAtomic, AFlagGuardsPlainMemory) {
  if (!offersEveryOrder()) GTEST_SKIP();
  constexpr const char *source = R"(
    kernel void test(global atomic_flag *lock, global int *count) {
      while (atomic_flag_test_and_set_explicit(lock, memory_order_relaxed)) {}
      atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_acquire, memory_scope_device);
      ++*count;
      atomic_flag_clear_explicit(lock, memory_order_release, memory_scope_device);
    })";
  Device device;
  std::vector count{0};
  device.run(device.build(source, "-cl-std=CL3.0"), itemCount, 1, std::vector{0}, count);
  EXPECT_EQ(count[0], itemCount);
}

} // namespace
} // namespace weft::test
