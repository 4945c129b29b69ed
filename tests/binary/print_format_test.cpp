#include "devices/common/print_format.h"

#include <gtest/gtest.h>

#include <cmath>
#include <cstring>

namespace weft {
namespace {

using abi::PrintArgument;
using Kind = PrintArgument::Kind;

template <class T, class... Values> PrintArgument vector(Values... values) {
  std::array elements{static_cast<T>(values)...};
  Kind kind = std::is_pointer_v<T> ? Kind::Pointer : std::is_floating_point_v<T> ? Kind::Float : Kind::Integer;
  PrintArgument argument{kind, sizeof(T), sizeof...(values), {}};
  argument.data.fill(std::byte{0xa5});
  std::memcpy(argument.data.data(), static_cast<const void *>(elements.data()), sizeof elements);
  return argument;
}

template <class T> PrintArgument asArgument(T value) { return vector<T>(value); }
PrintArgument asArgument(const PrintArgument &argument) { return argument; }

template <class... Values> std::optional<std::string> print(const char *format, Values... values) {
  return formatPrint(format, std::array<PrintArgument, sizeof...(values)>{asArgument(values)...});
}

TEST(PrintFormat, CopiesTextAndIgnoresSpareArguments) {
  EXPECT_EQ(print(""), "");
  EXPECT_EQ(print("100%% é\n", 1), "100% é\n");
}

TEST(PrintFormat, LaysOutIntegersAsCDoes) {
  EXPECT_EQ(print("%d %i %u %o %x %X", -1, 2, -1, 8, 255, 255), "-1 2 4294967295 10 ff FF");
  EXPECT_EQ(print("[%5d|%-5d|%05d|%+d|% d|%.3d|%#x|%.d]", 1, 2, -3, 4, 5, 6, 7, 0),
            "[    1|2    |-0003|+4| 5|006|0x7|]");
}

TEST(PrintFormat, ConvertsAScalarToTheTypeOfItsLengthModifier) {
  EXPECT_EQ(print("%hhd %hhu %hd %hx", 0x180, -1, 0x18000, -1), "-128 255 -32768 ffff");
  EXPECT_EQ(print("%ld %lu %zu %td", INT64_MIN, UINT64_MAX, 1UL << 32, -1L),
            "-9223372036854775808 18446744073709551615 4294967296 -1");
  EXPECT_EQ(print("%d %ld", 0x100000007UL, -7), "7 -7");
}

TEST(PrintFormat, TakesAScalarFloatOfEitherSize) {
  EXPECT_EQ(print("%f %lf %.2e %G %.1a", 1.5F, 1.5, 1250.0, 1e-10, 0.1F), "1.500000 1.500000 1.25e+03 1E-10 0x1.ap-4");
  EXPECT_EQ(print("%f %F %05f", NAN, INFINITY, -INFINITY), "nan INF  -inf");
  EXPECT_EQ(print("%.0f", 1e308)->size(), 309);
}

TEST(PrintFormat, PrintsCharactersStringsAndPointers) {
  EXPECT_EQ(print("%c%3c|%s|%-4s|%.2s", 0x141, 98, "%d", "ab", "abc"), "A  b|%d|ab  |ab");
  EXPECT_EQ(print("%c", 0), std::string(1, '\0'));
  const char *pointer = "";
  EXPECT_EQ(std::stoull(*print("%p", pointer), nullptr, 16), reinterpret_cast<uintptr_t>(pointer));
}

TEST(PrintFormat, SeparatesVectorElementsWithCommas) {
  EXPECT_EQ(print("%2.2v4hlf", vector<float>(1, 2, 3, 4)), "1.00,2.00,3.00,4.00");
  EXPECT_EQ(print("%#v4hhx", vector<uint8_t>(0xfa, 0xfb, 0xfc, 0xfd)), "0xfa,0xfb,0xfc,0xfd");
  EXPECT_EQ(print("%3v3hd", vector<int16_t>(-1, 2, 3)), " -1,  2,  3");
  EXPECT_EQ(print("%v2hlu %v2lg", vector<int32_t>(-1, 2), vector<double>(0.5, 1e100)), "4294967295,2 0.5,1e+100");
  EXPECT_EQ(print("%v16lx", vector<int64_t>(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, -1)),
            "0,1,2,3,4,5,6,7,8,9,a,b,c,d,e,ffffffffffffffff");
}

TEST(PrintFormat, PrintsHalfVectors) {
  PrintArgument halves = vector<uint16_t>(0x3c00, 0xc100, 0x0001, 0x7c00);
  halves.kind = Kind::Float;
  EXPECT_EQ(print("%v4hg", halves), "1,-2.5,5.96046e-08,inf");
}

TEST(PrintFormat, AVectorWithoutALengthModifierKeepsItsOwnType) {
  EXPECT_EQ(print("%v2d %v2g", vector<int8_t>(-1, 2), vector<float>(1, 2)), "-1,2 1,2");
}

TEST(PrintFormat, RefusesBadFormats) {
  for (const char *format :
       {"%",   "%5",   "%.",  "%l",  "%y",  "%n",   "%*d",  "%.*d",  "%1$d",    "%lld",
        "%jd", "%hld", "%lc", "%5%", "%vd", "%v1d", "%v5d", "%.-1d", "%65536d", "%.99999999999999999999d"})
    EXPECT_EQ(print(format, 1, 1), std::nullopt) << format;
  EXPECT_EQ(print("%v2c", vector<char>(1, 2)), std::nullopt);
  EXPECT_EQ(print(nullptr), std::nullopt);
}

TEST(PrintFormat, RefusesArgumentsThatDoNotMatch) {
  EXPECT_EQ(print("%d %d", 1), std::nullopt);
  EXPECT_EQ(print("%s", 1L), std::nullopt);
  EXPECT_EQ(print("%s", static_cast<const char *>(nullptr)), std::nullopt);
  EXPECT_EQ(print("%f", 1), std::nullopt);
  EXPECT_EQ(print("%d", 1.0), std::nullopt);
  EXPECT_EQ(print("%v2hld", 1), std::nullopt);
  for (const char *format : {"%d", "%v4hld", "%v2hx", "%v2hlf"})
    EXPECT_EQ(print(format, vector<int32_t>(1, 2)), std::nullopt) << format;
}

} // namespace
} // namespace weft
