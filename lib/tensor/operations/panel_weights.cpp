#include "tensor/operations/panel_weights.h"

#include "tensor/engine/kernel_types.h"

#include <fmt/ranges.h>

namespace weft::tensor::detail {
namespace {

/// Along which axis the weights are neighbours in memory.
enum Adjacent : int64_t { Outputs, Channels, Taps };

/// Nothing if the kernels cannot read this layout.
std::optional<Adjacent> adjacentIn(const Tensor &weight, Words words) {
  const Shape &steps = weight.strides();
  const int64_t taps = weight.size(2);
  const bool isAligned = (steps[0] | weight.storage_offset()) % words.length == 0;
  if (weight.size(1) == 1 && steps[2] == 1) return Taps;
  if (steps[1] == 1 && isAligned && (taps == 1 || steps[2] % words.length == 0)) return Channels;
  if (!is_floating_point(weight.dtype())) return std::nullopt;
  if (steps[1] == taps && steps[2] == 1 && isAligned) return Taps;
  return steps[0] == 1 ? std::optional(Outputs) : std::nullopt;
}

/// A pair of bytes is widened to two `short`s. LLVM makes one instruction of `times`: `pmaddwd`, or with the addition
/// `vpdpwssd`.
std::string pairFunctions(DType weight) {
  return fmt::format(R"(typedef ushort Weight;
typedef int8 Vector;
#define LOAD_WEIGHT(p) as_int(convert_short2(vload2(0, (global const {0} *)(p))))
#define LOAD_PART(p) as_int4(convert_short8(vload8(0, (global const {0} *)(p))))
#define LOAD_WEIGHTS(p) as_int8(convert_short16(vload16(0, (global const {0} *)(p))))
int8 times(int a, int8 b) {{
  const int16 products = convert_int16(as_short16((int8)a)) * convert_int16(as_short16(b));
  return products.even + products.odd;
}}
#define ADD_PRODUCT(sum, a, b) sum += times(a, b)
)",
                     memoryType(weight));
}

/// Weft makes one instruction of the dot products of all lanes.
std::string quadFunctions(DType input, DType weight, int64_t width) {
  auto sign = [](DType dtype) { return dtype == DType::Int8 ? 's' : 'u'; };
  const bool isUnsigned = input == DType::UInt8 && weight == DType::UInt8;
  return fmt::format(R"(typedef int Weight;
typedef int{0} Vector;
#define LOAD_WEIGHT(p) *(p)
#define LOAD_PART(p) vload4(0, p)
#define LOAD_WEIGHTS(p) vload{0}(0, p)
Vector times(int a, Vector b) {{
  Vector sums;
  UNROLLED(lane, {0}) sums[lane] = dot_4x8packed_{1}{2}_{3}(a, b[lane]);
  return sums;
}}
#define ADD_PRODUCT(sum, a, b) sum += times(a, b)
)",
                     width, sign(input), sign(weight), isUnsigned ? "uint" : "int");
}

/// A word of two `bfloat16` values is kept as the bits of a `float`. If they lie apart, a `Weight` is one of them.
std::string bfloatPairFunctions(bool lieApart, int64_t width) {
  constexpr std::string_view together = R"(typedef float Weight;
#define LOAD_WEIGHT(p) *(p)
#define LOAD_WEIGHTS(p) vload{0}(0, p)
)",
                             apart = R"(typedef ushort Weight;
#define LOAD_WEIGHT(p) as_float(*(p) | (uint)(p)[s->channelStep / 2] << 16)
#define LOAD_WEIGHTS(p) as_float{0}(convert_uint{0}(vload{0}(0, p)) | convert_uint{0}(vload{0}(0, (p) + s->channelStep / 2)) << 16)
)";
  return fmt::format(fmt::runtime(lieApart ? apart : together), width) + fmt::format(R"(typedef float{0} Vector;
typedef uint{0} Bits;
#define LOAD_PART(p) vload4(0, (global const float *)(p))
#define ADD_PRODUCT(sum, a, b) sum = weft_dot_bfloat16((Bits)as_uint(a), as_uint{0}(b), sum)
)",
                                                                                     width);
}

std::string realFunctions(DType weight, int64_t width, int64_t part) {
  const std::string_view loads = weight == DType::Float16    ? "vload_half{0}(0, p)"
                                 : weight == DType::BFloat16 ? "as_float{0}(convert_uint{0}(vload{0}(0, p)) << 16)"
                                                             : "vload{0}(0, p)";
  return fmt::format("#define Weight {}\ntypedef {}{} Vector;\n#define LOAD_WEIGHT(p) {}\n#define LOAD_WEIGHTS(p) {}\n"
                     "#define LOAD_PART(p) {}\n#define ADD_PRODUCT(sum, a, b) sum += a * b\n",
                     memoryType(weight), computeType(weight), width, load("(p)", "0", weight),
                     fmt::format(fmt::runtime(loads), width), fmt::format(fmt::runtime(loads), part));
}

/// A part is 16 bytes of a vector. EVENS and ODDS take those elements of each part of two vectors.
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

} // namespace

PanelWeights::PanelWeights(const Tensor &weight, Words words, int64_t width)
    : tensor(adjacentIn(weight, words) ? weight : weight.clone(MemoryFormat::Contiguous)) {
  const Adjacent adjacent = *adjacentIn(tensor, words);
  const Shape &steps = tensor.strides();
  // Whole words are read, unless the channels of a word lie in different rows.
  const int64_t rowsInWord = adjacent == Outputs ? words.length : 1, unit = words.length / rowsInWord;
  start = tensor.storage_offset() / unit;
  outputStep = steps[0] / unit;
  channelStep = steps[1] * rowsInWord;
  tapStep = adjacent == Channels ? steps[2] / unit : steps[2];

  const DType dtype = weight.dtype();
  const int64_t part = dtype == DType::Float64 ? 2 : 4;
  prelude.text = (words.length == 1      ? realFunctions(dtype, width, part)
                  : words.length == 4    ? quadFunctions(words.input, dtype, width)
                  : words.areBytePairs() ? pairFunctions(dtype)
                                         : bfloatPairFunctions(adjacent == Outputs, width)) +
                 partFunctions(width, part);
  prelude.macros = {{"OUTPUTS", {Outputs}},
                    {"TAPS", {Taps}},
                    {"ADJACENT", {adjacent}},
                    {"ROWS_IN_WORD", {rowsInWord}},
                    {"PAIRS_CHANNELS", {adjacent == Taps && words.length > 1}}};
}

} // namespace weft::tensor::detail
