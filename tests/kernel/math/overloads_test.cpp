// The other tests check scalar functions with private pointers. Every other overload must agree with those.
#include "formats.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <numeric>

namespace weft::test {
namespace {

class MathOverloads : public testing::TestWithParam<int> {
protected:
  /// `checks` holds statements of the form AGREE(vector expression, scalar expression for element i).
  void expectAgreement(const std::string &checks) {
    forEachFormat(device, [&]<class T>() {
      std::vector<T> values(32);
      std::iota(values.begin(), values.end(), T(0.6875));
      std::vector<T> scratch(32);
      std::vector<int> failedLine(1);
      std::string source = fmt::format("{}#define SIZE {}\n{}\n#line 1\n{}}}", prelude<T>(), GetParam(), head, checks);
      device.run(device.build(source, "-cl-std=CL3.0"), 1, 1, values, scratch, failedLine);
      EXPECT_THAT(failedLine, testing::Each(0)) << Format<T>::name << " fails at that line of:" << checks;
    });
  }

  static constexpr const char *head = R"(
    #define PASTE(a, b) a##b
    #define JOIN(a, b) PASTE(a, b)
    #define Vector JOIN(T, SIZE)
    #define Integers JOIN(int, SIZE)
    #define AGREE(vector, scalar) {                                       \
        __typeof__((vector) + 0) result = vector;                         \
        for (int i = 0; i < SIZE; ++i)                                    \
          if (result[i] != (scalar)) *failedLine = __LINE__;              \
      }
    kernel void test(global T *values, global void *globalSlot, global int *failedLine) {
      local double16 localSlot;
      double16 privateSlot;
      Vector x = JOIN(vload, SIZE)(0, values), y = (T)7 / JOIN(vload, SIZE)(1, values);
      Integers n = JOIN(convert_int, SIZE)(x) % 5;
      T second;
      int integer;)";

  Device device;
};

TEST_P(MathOverloads, VectorsAreComputedElementByElement) {
  expectAgreement(R"(
    AGREE(log(x), log(x[i]))
    AGREE(ilogb(x), ilogb(x[i]))
    AGREE(fdim(x, y), fdim(x[i], y[i]))
    AGREE(ldexp(x, n), ldexp(x[i], n[i]))
    AGREE(mad(x, y, x), mad(x[i], y[i], x[i])))");
}

TEST_P(MathOverloads, ScalarArgumentsApplyToEveryElement) {
  expectAgreement(R"(
    AGREE(fmax(x, values[1]), fmax(x[i], values[1]))
    AGREE(fmin(x, values[1]), fmin(x[i], values[1]))
    AGREE(ldexp(x, n[1]), ldexp(x[i], n[1])))");
}

TEST_P(MathOverloads, SecondResultsReachEveryAddressSpace) {
  expectAgreement(R"(
    #define THROUGH(space, slot) {                                                                 \
        space Vector *seconds = (space Vector *)(slot);                                            \
        space Integers *integers = (space Integers *)(slot);                                       \
        AGREE(modf(y, seconds), modf(y[i], &second))                                               \
        AGREE(*seconds, (modf(y[i], &second), second))                                             \
        AGREE(remquo(x, y, integers), remquo(x[i], y[i], &integer))                                \
        AGREE(*integers, (remquo(x[i], y[i], &integer), integer))                                  \
      }
    THROUGH(global, globalSlot)
    THROUGH(local, &localSlot)
    THROUGH(private, &privateSlot)
    #ifdef __opencl_c_generic_address_space
    THROUGH(generic, &localSlot)
    #endif
  )");
}

INSTANTIATE_TEST_SUITE_P(, MathOverloads, testing::Values(2, 3, 4, 8, 16), testing::PrintToStringParamName());

} // namespace
} // namespace weft::test
