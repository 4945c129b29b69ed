// Each output gathers its inputs through the table of pairs.
#include "tensor/operations/blocked_sum.h"
#include "tensor/sparse/pairs.h"
#include "tensor/sparse/rows.h"

namespace weft::tensor {

using namespace detail;

namespace {

constexpr std::string_view convolveKernel = R"(
kernel void sparse_conv(global const int *table, global const T *x, global const T *weights, long taps, long channels, global T *y) {
  const size_t output = get_global_id(0), outputs = get_global_size(0), site = get_global_id(1);
  T sum = 0;
  for (long tap = 0; tap < taps; tap++) {
    long from = table[site * taps + tap];
    if (from < 0) continue;
    T ofTap = 0;
    SUM(ofTap, channel, 0, channels, MUL(x[from * channels + channel], weights[(tap * channels + channel) * outputs + output]))
    sum += ofTap;
  }
  y[site * outputs + output] = sum;
})";

/// Each part sums over `length` sites, so that there are work-items enough.
constexpr std::string_view weightGradientKernel = R"(
kernel void sparse_conv_weight_gradient(global const int *table, global const T *x, global const T *g, long taps, long sites, long length,
                global T *parts) {
  const size_t output = get_global_id(0), outputs = get_global_size(0);
  const size_t channel = get_global_id(1), channels = get_global_size(1);
  const long tap = get_global_id(2) % taps, first = get_global_id(2) / taps * length;
  T sum = 0;
  long from;
  SUM(sum, site, first, min(first + length, sites),
      (from = table[site * taps + tap]) < 0 ? (T)0 : MUL(CONJ(x[from * channels + channel]), g[site * outputs + output]))
  parts[(get_global_id(2) * channels + channel) * outputs + output] = sum;
})";

constexpr std::string_view winnersKernel = R"(
kernel void sparse_max_pool(global const int *table, global const T *x, long taps, global long *winners) {
  const size_t channel = get_global_id(0), channels = get_global_size(0), site = get_global_id(1);
  long winner = -1;
  T greatest = 0;
  for (long tap = 0; tap < taps; tap++) {
    long from = table[site * taps + tap];
    if (from < 0) continue;
    T value = x[from * channels + channel];
    if (winner < 0 || value > greatest || value != value) winner = from * channels + channel, greatest = value;
  }
  winners[site * channels + channel] = winner;
})";

/// The weight is (taps, channels, outputs).
Tensor convolve(const Tensor &table, const Tensor &x, const Tensor &weight) {
  Tensor y = x.new_empty({table.size(0), weight.size(2)});
  runWritten({withBlockedSums(convolveKernel), x.dtype()}, {y.size(1), y.size(0)},
             {table, x, weight, weight.size(0), weight.size(1), y});
  return y;
}

/// For each input and tap, the output that sees it there. There is at most one.
Tensor inverted(const Tensor &table, int64_t inputs) {
  const int64_t taps = table.size(1);
  Tensor places = table.to(DType::Int64) * taps + positions({taps}, table.device());
  Tensor outputs = positions({table.size(0), 1}, table.device()).to(DType::Int32).expand(table.sizes());
  return placeRows(outputs.flatten(), places.flatten(), inputs * taps, -1).view({inputs, taps});
}

Tensor weightGradient(const Tensor &table, const Tensor &x, const Tensor &g) {
  constexpr int64_t shortest = 1024, mostParts = 64;
  const int64_t sites = table.size(0), taps = table.size(1), length = std::max(shortest, divideUp(sites, mostParts));
  Tensor parts = g.new_empty({divideUp(sites, length), taps, x.size(1), g.size(1)});
  runWritten({withBlockedSums(weightGradientKernel), g.dtype()}, {g.size(1), x.size(1), parts.size(0) * taps},
             {table, x, g, taps, sites, length, parts});
  return parts.sum({0});
}

SparseTensor sitesOf(const char *name, const SparseTensor &input) {
  require(input.sparse_dim() == 4 && input.dense_dim() == 1,
          "{}: {} is not sparse in batch, depth, height and width, and dense in its channels", name, input);
  return input.coalesce();
}

SparseTensor convolution(const char *name, const SparseTensor &given, const Tensor &weight, const Tensor &bias,
                         const Window &window, bool isSubmanifold) {
  SparseTensor input = sitesOf(name, given);
  requireAlike(name, input.values(), weight);
  require(weight.dim() == 5,
          "{}: the weight {} has {} dimensions, not the 5 of (depth, height, width, channels, outputs)", name, weight,
          weight.dim());
  require(weight.size(3) == input.values().size(1), "{}: the input {} has {} channels, and the weight {} takes {}",
          name, input, input.values().size(1), weight, weight.size(3));
  if (bias.defined()) {
    requireAlike(name, weight, bias);
    require(bias.sizes() == Shape{weight.size(4)}, "{}: the bias {} is not a vector of the weight's {} output channels",
            name, bias, weight.size(4));
  }
  Pairs pairs = pairsOf(name, input, {weight.sizes().begin(), weight.sizes().begin() + 3}, window, isSubmanifold);

  const DType wide = accumulatorType(weight.dtype());
  Tensor x = input.values().to(wide), taps = weight.to(wide).flatten(0, 2), table = pairs.table;
  auto byInput = [table, inputs = x.size(0), saved = Saved(taps)](const Tensor &g) {
    return convolve(inverted(table, inputs), g, conj(saved->transpose(1, 2)));
  };
  auto byWeight = [table, saved = Saved(x)](const Tensor &g) { return weightGradient(table, *saved, g); };
  Tensor y = record(convolve(table, x, taps), {{x, byInput}, {taps, byWeight}});
  return {isSubmanifold ? input.pattern() : pairs.outputs, (bias.defined() ? y + bias : y).to(weight.dtype())};
}

} // namespace

SparseTensor sparse_conv3d(const SparseTensor &input, const Tensor &weight, const Tensor &bias, const Window &window) {
  return convolution("sparse_conv3d", input, weight, bias, window, false);
}

SparseTensor submanifold_conv3d(const SparseTensor &input, const Tensor &weight, const Tensor &bias,
                                const Shape &dilation) {
  return convolution("submanifold_conv3d", input, weight, bias, {.dilation = dilation}, true);
}

SparseTensor sparse_max_pool3d(const SparseTensor &input, const Shape &kernel, const Window &window) {
  const char *name = "sparse_max_pool3d";
  require<DTypeError>(!is_complex(input.dtype()), "{}: {} has no order", name, input);
  SparseTensor sites = sitesOf(name, input);
  auto [outputs, table] = pairsOf(
      name, sites, kernel, {window.stride.empty() ? kernel : window.stride, window.padding, window.dilation}, false);
  const Tensor &x = sites.values();
  const DType compared = is_floating_point(x.dtype()) ? accumulatorType(x.dtype()) : x.dtype();
  Tensor winners = x.new_empty({table.size(0), x.size(1)}, {DType::Int64});
  runWritten({std::string(winnersKernel), compared}, {x.size(1), table.size(0)},
             {table, x.detach().to(compared), table.size(1), winners});
  return {outputs, asFresh(selectRows(x.flatten(), winners.flatten()).view(winners.sizes()))};
}

} // namespace weft::tensor
