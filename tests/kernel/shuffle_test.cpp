#include "kernel/call_batch.h"

#include <fmt/core.h>

namespace weft::test {
namespace {

using Shuffle = ForEachType;

TEST_P(Shuffle, UsesOnlyTheLowBitsOfTheMask) {
  const ScalarType &type = GetParam();
  CallBatch batch(type, {type.random(200, 1), type.random(200, 2), type.random(200, 3)});
  for (auto [from, to] : {std::pair{2, 8}, {4, 4}, {16, 2}}) {
    std::string mask = fmt::format("as_{0}{1}(c{1})", integerType(type.bits, false).name, to);
    batch.add(fmt::format("shuffle(a{}, {})", from, mask), type, to,
              [=](Vectors v, int i) { return v.a[type.toBits(v.c[i]) % from]; });
    batch.add(fmt::format("shuffle2(a{0}, b{0}, {1})", from, mask), type, to, [=](Vectors v, int i) {
      int index = type.toBits(v.c[i]) % (2 * from);
      return index < from ? v.a[index] : v.b[index - from];
    });
  }
  batch.check();
}

// For bytes, this becomes LLVM's `bswap`.
TEST_P(Shuffle, ASwizzleReversesAVector) {
  const ScalarType &type = GetParam();
  CallBatch batch(type, {type.random(200, 1), type.random(200, 2), type.random(200, 3)});
  for (int width : {2, 4, 8})
    batch.add(fmt::format("a{}.s{}", width, std::string("76543210").substr(8 - width)), type, width,
              [=](Vectors v, int i) { return v.a[width - 1 - i]; });
  batch.check();
}

INSTANTIATE_FOR_TYPES(Shuffle, scalarTypes);

} // namespace
} // namespace weft::test
