#include "tensor/operations/weight_functions.h"

#include "tensor/engine/kernel_types.h"

#include <fmt/ranges.h>

namespace weft::tensor::detail {

std::string pairFunctions(DType weight) {
  return fmt::format(R"(typedef ushort Weight;
typedef int8 Vector;
#define LOAD_WEIGHT(p) as_int(convert_short2(vload2(0, (global const {0} *)(p))))
#define LOAD_PART(p) as_int4(convert_short8(vload8(0, (global const {0} *)(p))))
#define LOAD_WEIGHTS(p) as_int8(convert_short16(vload16(0, (global const {0} *)(p))))
int8 TIMES(int a, int8 b) {{
  const int16 products = convert_int16(as_short16((int8)a)) * convert_int16(as_short16(b));
  return products.even + products.odd;
}}
)",
                     memoryType(weight));
}

std::string quadFunctions(DType input, DType weight, int64_t width) {
  auto sign = [](DType dtype) { return dtype == DType::Int8 ? 's' : 'u'; };
  const bool isUnsigned = input == DType::UInt8 && weight == DType::UInt8;
  return fmt::format(R"(typedef int Weight;
typedef int{0} Vector;
#define LOAD_WEIGHT(p) *(p)
#define LOAD_PART(p) vload4(0, p)
#define LOAD_WEIGHTS(p) vload{0}(0, p)
Vector TIMES(int a, Vector b) {{
  Vector sums;
  UNROLLED(lane, {0}) sums[lane] = dot_4x8packed_{1}{2}_{3}(a, b[lane]);
  return sums;
}}
)",
                     width, sign(input), sign(weight), isUnsigned ? "uint" : "int");
}

std::string realFunctions(DType weight, int64_t width, int64_t part) {
  const std::string_view loads = weight == DType::Float16    ? "vload_half{0}(0, p)"
                                 : weight == DType::BFloat16 ? "as_float{0}(convert_uint{0}(vload{0}(0, p)) << 16)"
                                                             : "vload{0}(0, p)";
  return fmt::format("#define Weight {}\ntypedef {}{} Vector;\n#define LOAD_WEIGHT(p) {}\n#define LOAD_WEIGHTS(p) {}\n"
                     "#define LOAD_PART(p) {}\n#define TIMES(a, b) a * b\n",
                     memoryType(weight), computeType(weight), width, load("(p)", "0", weight),
                     fmt::format(fmt::runtime(loads), width), fmt::format(fmt::runtime(loads), part));
}

std::string partFunctions(int64_t width, int64_t part) {
  std::vector<std::string> calls;
  std::array<std::vector<std::string>, 2> picks;
  for (int64_t first = 0; first < width; first += part) {
    calls.push_back(fmt::format("f({})", first / part));
    for (const char *operand : {"(a)", "(b)"})
      for (int64_t lane = first; lane < first + part; ++lane)
        picks[lane % 2].push_back(fmt::format("{}.s{:x}", operand, lane));
  }
  return fmt::format("#define PART {}\n#define JOIN_PARTS(f) (Vector)({})\n"
                     "#define EVENS(a, b) (Vector)({})\n#define ODDS(a, b) (Vector)({})\n",
                     part, fmt::join(calls, ", "), fmt::join(picks[0], ", "), fmt::join(picks[1], ", "));
}

} // namespace weft::tensor::detail
