// Linear layers, also with 8-bit and 4-bit weights.
#include "tensor/engine/producer.h"
#include "tensor/operations/window_product.h"
#include "weft/layers.h"

namespace weft::tensor {

using namespace detail;

namespace {

/// The columns of the input that share a scale. In 4 bits their weights are eight words.
constexpr int64_t quantizedStep = 64;

/// With more rows it is faster to widen the weights once.
constexpr int64_t maxStreamedRows = 8;

/// RUNS times 64 columns of the input, as 16-bit integers with a scale for each run, in the order in which the weights
/// come. Two runs fill a vector of 64 bytes.
constexpr std::string_view quantizedCommon = R"(
typedef struct {
  short16 levels[4][RUNS];
  int8 offset[RUNS]; /* What takes the 8 off each 4-bit weight again. */
  float8 scale[RUNS];
} Step;
)";
constexpr int64_t wordsInRun = 48;

constexpr std::string_view levelsKernel = R"(
kernel void quantize_input(global const float *input, global Step *steps) {
  input += get_global_id(0) * 64;
  global Step *step = steps + get_global_id(0) / RUNS;
  const int run = get_global_id(0) % RUNS;
  float8 x[8], sizes = 0, poison = 0;
  UNROLLED(part, 8) x[part] = vload8(part, input), sizes = fmax(sizes, fabs(x[part])), poison += x[part] * 0;
  const float4 four = fmax(sizes.lo, sizes.hi);
  const float largest = fmax(fmax(fmax(four.x, four.y), fmax(four.z, four.w)), 1e-30f);
  int8 levels[8], sum = 0;
  UNROLLED(part, 8) sum += levels[part] = convert_int8_sat_rte(x[part] * (32767 / largest));
  UNROLLED(i, 4)
    step->levels[i][run] = BITS == 8 ? convert_short16((int16)(levels[2 * i], levels[2 * i + 1])) : as_short16(levels[i] & 0xFFFF | levels[i + 4] << 16);
  step->offset[run] = -8 * sum;
  /* A NaN or an infinity makes the result NaN. */
  step->scale[run] = largest / 32767 + poison;
})";

/// A work-item streams STREAMS rows of the weight past one row of the input, ROUNDS times. They lie far apart, so that
/// the next round or work-item continues each stream, as a CPU's prefetcher likes it. `pairs` becomes `pmaddwd`, or
/// with VNNI `vpdpwssd`.
constexpr std::string_view quantizedKernel = R"(
#if ALONE
#define ATTRIBUTES __attribute__((reqd_work_group_size(1, 1, 1), vec_type_hint(float16)))
#define ITEM get_group_id(0)
#else
#define ATTRIBUTES
#define ITEM get_global_id(0)
#endif
#if RUNS == 2
typedef short Levels __attribute__((ext_vector_type(32)));
typedef int Products __attribute__((ext_vector_type(32)));
typedef int16 Sums;
typedef float16 Reals;
#define WIDENED(x) __builtin_convertvector(x, Products)
#define AS_REALS convert_float16
typedef ushort Nibbles __attribute__((ext_vector_type(32)));
#define WEIGHTS(bytes, part) __builtin_astype(__builtin_astype(vload16(0, (global const int *)(bytes)), Nibbles) >> (ushort)(4 * part) & (ushort)15, Levels)
#define SUM SUM16
#else
typedef short16 Levels;
typedef int16 Products;
typedef int8 Sums;
typedef float8 Reals;
#define WIDENED convert_int16
#define AS_REALS convert_float8
#define WEIGHTS(bytes, part) BITS == 8 ? convert_short16(vload16(part, bytes)) \
                                       : as_short16(vload16(0, (global const ushort *)(bytes)) >> (ushort)(4 * part) & (ushort)15)
#define SUM SUM8
#endif
#define ALL_RUNS(type, member) *(global const type *)input->member
Sums pairs(Levels a, Levels b) {
  const Products products = WIDENED(a) * WIDENED(b);
  return products.even + products.odd;
}

kernel ATTRIBUTES void ENTRY(FUSED_PARAMETERS, global const Step *inputs, global const char *values,
                             global const float *scales, global const float *bias, long outputs, long groups, long steps) {
  const long row = get_global_id(1), first = ITEM * ROUNDS, apart = get_global_size(0) * ROUNDS, rowBytes = groups * steps * RUNS * 8 * BITS;
  float results[STREAMS][ROUNDS];
  LOOP (long round = 0; round < ROUNDS; round++) {
    global const Step *input = inputs + row * groups * steps;
    long own[STREAMS];
    Reals totals[STREAMS];
    UNROLLED(i, STREAMS) {
      own[i] = min(first + round + i * apart, outputs - 1), totals[i] = 0;
      LOOP (long group = 0; group < groups; group += 16) PREFETCH((size_t)(scales + own[i] * groups + group) + 768, 3);
    }
    LOOP (long group = 0, at = 0; group < groups; group++) {
      Reals sums[STREAMS];
      UNROLLED(i, STREAMS) sums[i] = 0;
      LOOP (long step = 0; step < steps; step++, input++, at += RUNS * 8 * BITS)
        UNROLLED(i, STREAMS) {
          global const char *bytes = values + own[i] * rowBytes + at;
          /* The processor's own prefetcher stops at the end of each page. */
          PREFETCH((size_t)bytes + AHEAD, 3);
          Sums sum = BITS == 4 ? ALL_RUNS(Sums, offset) : 0;
          UNROLLED(part, 4) sum += pairs(ALL_RUNS(Levels, levels[part]), WEIGHTS(bytes, part));
          sums[i] += AS_REALS(sum) * ALL_RUNS(Reals, scale);
        }
      UNROLLED(i, STREAMS) totals[i] += sums[i] * scales[own[i] * groups + group];
    }
    UNROLLED(i, STREAMS) results[i][round] = SUM(totals[i]);
  }
  LOOP (long i = 0, left = first; left < outputs; i++, left += apart)
    for (long round = 0; round < min(outputs - left, (long)ROUNDS); round++)
      FINISH(row, left + round, results[i][round] + (HAS_BIAS ? bias[left + round] : 0));
})";

/// Returns the sizes of the result.
Shape checkLinear(const Tensor &input, const Tensor &weight, int64_t depth, const Tensor &bias) {
  require(input.dim() > 0 && input.size(-1) == depth,
          "linear: the input {} does not have rows of {}, as the weight {} needs", input, depth, weight);
  if (bias.defined()) {
    requireAlike("linear", input, bias);
    require(bias.sizes() == Shape{weight.size(0)}, "linear: the bias {} is not a vector of the {} outputs", bias,
            weight.size(0));
  }
  Shape sizes = input.sizes();
  sizes.back() = weight.size(0);
  return sizes;
}

int64_t bitsOf(const QuantizedWeight &weight) { return weight.values.dtype() == DType::Int8 ? 8 : 4; }

/// Returns the number of its columns.
int64_t checkQuantized(const char *name, const QuantizedWeight &weight) {
  const auto &[values, scales] = weight;
  requireSameDevice(name, values, scales);
  require<DTypeError>((values.dtype() == DType::Int8 || values.dtype() == DType::Int32) &&
                          scales.dtype() == DType::Float32,
                      "{}: the values {} are not Int8 or Int32, or the scales {} not Float32", name, values, scales);
  const int64_t columns = values.dim() == 2 ? values.size(1) * (bitsOf(weight) == 4 ? 8 : 1) : 0;
  require(columns > 0 && scales.dim() == 2 && scales.size(0) == values.size(0) && scales.size(1) > 0 &&
              columns % (scales.size(1) * quantizedStep) == 0,
          "{}: the scales {} do not divide the values {} into groups of a multiple of {}", name, scales, values,
          quantizedStep);
  return columns;
}

/// For (rows, steps, parts, words): the shift of each part.
Tensor nibbleShifts(Device device) { return (positions({8, 1}, device) * 4).to(DType::Int32); }

} // namespace

Tensor linear(const Tensor &input, const Tensor &weight, const Tensor &bias) {
  requireAlike("linear", input, weight);
  require(weight.dim() == 2, "linear: the weight {} is not a matrix", weight);
  const int64_t depth = weight.size(1);
  const Shape sizes = checkLinear(input, weight, depth, bias);
  if (is_floating_point(input.dtype()) && hasPackedProduct(input.device().state(), input.dtype(), depth) &&
      input.numel() > depth && weight.numel() > 0 && !std::ranges::any_of(std::array{input, weight, bias}, isTracked))
    return asFresh(packedProduct("linear", input.reshape({-1, depth}), weight, bias).view(sizes));
  Tensor product = matmul(input, weight.t());
  return bias.defined() ? product + bias : product;
}

QuantizedWeight quantize(const Tensor &weight, int64_t bits, int64_t group) {
  requireDefined("quantize", weight);
  require<DTypeError>(is_floating_point(weight.dtype()), "quantize: {} is not floating-point", weight);
  require(bits == 4 || bits == 8, "quantize: {} can have 4 or 8 bits, not {}", weight, bits);
  require(weight.dim() == 2 && weight.numel() > 0 && group > 0 && group % quantizedStep == 0 &&
              weight.size(1) % group == 0,
          "quantize: {} is not a matrix whose rows divide into groups of {}, or that is no multiple of {}", weight,
          group, quantizedStep);
  constexpr DType real = DType::Float32, word = DType::Int32;
  const int64_t rows = weight.size(0), largest = (1 << (bits - 1)) - 1;
  const Tensor groups = weight.detach().to(real).contiguous().view({rows, -1, group});
  const Tensor scales = abs(groups).amax(-1, true) / largest;
  const Tensor levels = apply("quantize", "y > 0 ? clamp(rint(x / y), -z, z) : 0", word,
                              {{groups, real}, {scales, real}, {largest, real}});
  if (bits == 8) return {asFresh(levels.to(DType::Int8).view({rows, -1})), asFresh(scales.squeeze(-1))};
  const Tensor nibbles = apply("quantize", "(uint)(x + 8) << y", word,
                               {{levels.view({rows, -1, 8, 8}), word}, {nibbleShifts(weight.device()), word}});
  return {asFresh(nibbles.sum(2).to(word).view({rows, -1})), asFresh(scales.squeeze(-1))};
}

Tensor dequantize(const QuantizedWeight &weight) {
  const int64_t columns = checkQuantized("dequantize", weight), rows = weight.values.size(0),
                groups = weight.scales.size(1);
  constexpr DType real = DType::Float32, word = DType::Int32;
  const Tensor scales = weight.scales.detach();
  const Tensor result =
      bitsOf(weight) == 8
          ? weight.values.reshape({rows, groups, columns / groups}) * scales.unsqueeze(-1)
          : apply("dequantize", "((x >> y & 15) - 8) * z", real,
                  {{weight.values.reshape({rows, groups, columns / groups / quantizedStep, 1, 8}), word},
                   {nibbleShifts(scales.device()), word},
                   {scales.reshape({rows, groups, 1, 1, 1}), real}});
  return asFresh(result.reshape({rows, columns}));
}

Tensor linear(const Tensor &input, const QuantizedWeight &weight, const Tensor &bias) {
  const int64_t depth = checkQuantized("linear", weight), outputs = weight.values.size(0),
                groups = weight.scales.size(1);
  requireSameDevice("linear", input, weight.values);
  require<DTypeError>(accumulatorType(input.dtype()) == DType::Float32,
                      "linear: the input {} of a quantised weight is not a real of 16 or 32 bits", input);
  const Shape sizes = checkLinear(input, weight.values, depth, bias);
  const int64_t rows = input.numel() / depth;
  const Tensor wide = input.to(DType::Float32), added = bias.defined() ? bias.to(DType::Float32) : bias;
  if (rows > maxStreamedRows || countOf(sizes) == 0 || isTracked(input) || isTracked(bias))
    return linear(wide, dequantize(weight), added).to(input.dtype());

  const DeviceState &device = input.device().state();
  const bool isCpu = device.isCpu;
  // The streams, and the bytes that each fetches ahead, are the best on a Zen 5 with AVX-512 and on a Zen 3 without.
  const bool isWide = isCpu && device.vectorBytes == 64;
  const int64_t streams = isWide ? 2 : isCpu ? 4 : 1, ahead = isWide ? 6144 : 1024;
  const int64_t rounds = isCpu ? 8 : 1, bits = bitsOf(weight), runsInGroup = depth / groups / quantizedStep;
  const int64_t runs = isWide && bits == 4 && runsInGroup % 2 == 0 ? 2 : 1;
  Producer producer{{std::string(quantizedCommon).append(quantizedKernel),
                     DType::Float32,
                     {{"BITS", {bits}},
                      {"RUNS", {runs}},
                      {"STREAMS", {streams}},
                      {"AHEAD", {ahead}},
                      {"ALONE", {isCpu}},
                      {"ROUNDS", {rounds}},
                      {"HAS_BIAS", {bias.defined()}}}},
                    outputs,
                    launchOver({divideUp(outputs, streams * rounds), rows}, isCpu ? Shape{1} : Shape())};
  for (cl_long number : {outputs, groups, runsInGroup / runs}) producer.launch.addValue(number);
  const Tensor levels = input.new_empty({input.numel() / quantizedStep, wordsInRun}, {DType::Int32});
  runWritten({std::string(quantizedCommon).append(levelsKernel), {}, {{"BITS", {bits}}, {"RUNS", {runs}}}},
             {levels.size(0)}, {wide, levels});
  std::vector<View> inputs;
  for (const Tensor &tensor : {levels, weight.values, weight.scales, bias.defined() ? added : weight.scales})
    inputs.push_back(viewOf(packed(tensor)));
  return wrap(produce("quantized_linear", std::move(producer), inputs, input.dtype(), Layout::dense(sizes)));
}

} // namespace weft::tensor
