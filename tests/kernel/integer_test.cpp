#include "kernel/call_batch.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

namespace weft::test {
namespace {

using Whole = __int128;

class Integer : public ForEachType {
protected:
  /// The reference's result wraps to the result's type.
  void add(const std::string &call, const ScalarType &result,
           const std::function<Whole(Whole, Whole, Whole)> &reference) {
    batch.addElementwise(call, result,
                         [&](Number a, Number b, Number c) { return result.fromBits(reference(a, b, c)); });
  }

  Whole saturate(Whole value) const { return std::clamp<Whole>(value, type.least(), type.greatest()); }

  // Only ulong's products overflow Whole.
  Whole highProduct(Whole a, Whole b) const { return Whole(__uint128_t(a) * __uint128_t(b)) >> type.bits; }

  const ScalarType type = GetParam(), unsignedType = integerType(type.bits, false);
  CallBatch batch{type, edgesAndRandom(type)};
};

TEST_P(Integer, SumsAndDifferencesDoNotOverflow) {
  add("abs(a#)", unsignedType, [](Whole a, Whole, Whole) { return std::max(a, -a); });
  add("abs_diff(a#, b#)", unsignedType, [](Whole a, Whole b, Whole) { return std::max(a - b, b - a); });
  add("add_sat(a#, b#)", type, [&](Whole a, Whole b, Whole) { return saturate(a + b); });
  add("sub_sat(a#, b#)", type, [&](Whole a, Whole b, Whole) { return saturate(a - b); });
  add("hadd(a#, b#)", type, [](Whole a, Whole b, Whole) { return (a + b) >> 1; });
  add("rhadd(a#, b#)", type, [](Whole a, Whole b, Whole) { return (a + b + 1) >> 1; });
  batch.check();
}

TEST(IntegerVectors, OfEverySizeAreComputedByElement) {
  CallBatch batch(intType, edgesAndRandom(intType));
  batch.addElementwise("abs(a#)", uintType, [](Number a, Number, Number) { return std::abs(a); }, vectorSizes);
  batch.addElementwise("min(a#, b#)", intType, [](Number a, Number b, Number) { return std::min(a, b); }, vectorSizes);
  batch.addElementwise(
      "mad_sat(a#, b#, c#)", intType,
      [](Number a, Number b, Number c) { return std::clamp(a * b + c, intType.least(), intType.greatest()); },
      vectorSizes);
  batch.check();
}

TEST_P(Integer, ProductsAreExact) {
  add("mul_hi(a#, b#)", type, [&](Whole a, Whole b, Whole) { return highProduct(a, b); });
  add("mad_hi(a#, b#, c#)", type, [&](Whole a, Whole b, Whole c) { return highProduct(a, b) + c; });
  add("mad_sat(a#, b#, c#)", type, [&](Whole a, Whole b, Whole c) {
    return !type.isSigned() && highProduct(a, b) != 0 ? Whole(type.greatest()) : saturate(a * b + c);
  });
  if (type.bits == 32) {
    add("mul24(a# >> 8, b# >> 8)", type, [](Whole a, Whole b, Whole) { return (a >> 8) * (b >> 8); });
    add("mad24(a# >> 8, b# >> 8, c#)", type, [](Whole a, Whole b, Whole c) { return (a >> 8) * (b >> 8) + c; });
  }
  batch.check();
}

TEST_P(Integer, BoundsAreVectorsOrScalars) {
  add("min(a#, b#)", type, [](Whole a, Whole b, Whole) { return std::min(a, b); });
  add("max(a#, b#)", type, [](Whole a, Whole b, Whole) { return std::max(a, b); });
  auto clamp = [](Number x, Number low, Number high) { return low > high ? anything : std::clamp(x, low, high); };
  batch.addElementwise("clamp(a#, b#, c#)", type, clamp);
  batch.add("min(a3, b)", type, 3, [](Vectors v, int i) { return std::min(v.a[i], v.b[0]); });
  batch.add("max(a4, b)", type, 4, [](Vectors v, int i) { return std::max(v.a[i], v.b[0]); });
  batch.add("clamp(a8, b, c)", type, 8, [&](Vectors v, int i) { return clamp(v.a[i], v.b[0], v.c[0]); });
  batch.check();
}

TEST_P(Integer, BitsAreCountedAndMovedWithinTheType) {
  int bits = type.bits;
  add("clz(a#)", type, [&](Whole a, Whole, Whole) { return bits - std::bit_width(type.toBits(a)); });
  add("ctz(a#)", type, [&](Whole a, Whole, Whole) { return std::min(bits, std::countr_zero(type.toBits(a))); });
  add("popcount(a#)", type, [&](Whole a, Whole, Whole) { return std::popcount(type.toBits(a)); });
  add("rotate(a#, b#)", type, [&](Whole a, Whole b, Whole) {
    Whole shifted = Whole(type.toBits(a)) << type.toBits(b) % bits;
    return shifted | shifted >> bits;
  });
  if (bits < 64)
    add(fmt::format("upsample(a#, as_{}#(b#))", unsignedType.name), integerType(2 * bits, type.isSigned()),
        [&](Whole a, Whole b, Whole) { return a * (Whole(1) << bits) + type.toBits(b); });
  batch.check();
}

TEST_P(Integer, BitFieldsReachFromNothingToTheWholeType) {
  if (!deviceOffers("cl_khr_extended_bit_ops")) GTEST_SKIP();
  int bits = type.bits;
  for (std::array<int, 2> field : {std::array{0, 0}, {0, bits}, {3, 4}, {bits - 1, 1}, {bits, 0}}) {
    int offset = field[0], count = field[1];
    Whole mask = (Whole(1) << count) - 1;
    auto call = [&](const char *start) { return fmt::format("bitfield_{}, {}, {})", start, offset, count); };
    add(call("insert(a#, b#"), type,
        [&](Whole a, Whole b, Whole) { return (a & ~(mask << offset)) | (b & mask) << offset; });
    add(call("extract_unsigned(a#"), unsignedType, [&](Whole a, Whole, Whole) { return a >> offset & mask; });
    add(call("extract_signed(a#"), integerType(bits, true), [&](Whole a, Whole, Whole) {
      Whole value = a >> offset & mask;
      return value > mask / 2 ? value - mask - 1 : value;
    });
  }
  add("bit_reverse(a#)", type, [&](Whole a, Whole, Whole) {
    Whole reversed = 0;
    for (int bit = 0; bit < bits; ++bit) reversed = reversed << 1 | (a >> bit & 1);
    return reversed;
  });
  batch.check();
}

INSTANTIATE_FOR_TYPES(Integer, integerTypes);

TEST(IntegerVectors, OfBytesGiveDotProductsOfEitherSign) {
  CallBatch batch(uintType, edgesAndRandom(uintType));
  for (const ScalarType &left : {charType, ucharType})
    for (const ScalarType &right : {charType, ucharType}) {
      ScalarType result = integerType(32, left.isSigned() || right.isSigned());
      auto dot = [&](Number a, Number b, Number) {
        Number sum = 0;
        for (int shift : {0, 8, 16, 24})
          sum += left.fromBits(uintType.toBits(a) >> shift) * right.fromBits(uintType.toBits(b) >> shift);
        return sum;
      };
      auto accumulate = [&](Number a, Number b, Number c) {
        return std::clamp(dot(a, b, 0) + result.fromBits(uintType.toBits(c)), result.least(), result.greatest());
      };
      std::string vectors = fmt::format("(as_{}4(a), as_{}4(b)", left.name, right.name);
      std::string packed = fmt::format("_4x8packed_{}{}_{}(a, b", left.isSigned() ? 's' : 'u',
                                       right.isSigned() ? 's' : 'u', result.name);
      for (const std::string &form : {vectors, packed}) {
        batch.addElementwise("dot" + form + ")", result, dot, {1});
        batch.addElementwise(fmt::format("dot_acc_sat{}, as_{}(c))", form, result.name), result, accumulate, {1});
      }
    }
  batch.check();
}

} // namespace
} // namespace weft::test
