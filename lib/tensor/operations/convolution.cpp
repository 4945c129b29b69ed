#include "tensor/operations/window.h"

#include <numeric>

namespace weft::tensor {

using namespace detail;

namespace {

/// A work-item makes VECTORS x WIDTH output channels at SPOTS positions. The weights are [block][channel][tap][BLOCK].
/// SIZES and STEPS are, from the last dimension, those of the output and what each moves in the input.
constexpr const char *directKernel = R"(
#define BLOCK (VECTORS * WIDTH)
#define EACH(name, count) _Pragma("unroll") for (int name = 0; name < (count); name++)
#define PASTE(left, right) left##right
#define JOIN(left, right) PASTE(left, right)
#if WIDTH > 1
typedef JOIN(T, WIDTH) Vector;
#define LOAD JOIN(vload, WIDTH)
#define STORE JOIN(vstore, WIDTH)
#define ATTRIBUTES __attribute__((reqd_work_group_size(1, 1, 1), vec_type_hint(Vector)))
// Going by its group keeps a compiler from widening it again across work-items.
#define ITEM get_group_id(0)
#else
typedef T Vector;
#define LOAD(index, from) (from)[index]
#define STORE(value, index, to) (to)[index] = value
#define ATTRIBUTES
#define ITEM get_global_id(0)
#endif
constant int offsets[] = {OFFSETS}, sizes[] = {SIZES}, steps[] = {STEPS};

kernel ATTRIBUTES void run(global const T *input, global const T *weights, global T *output) {
  const int first = ITEM * SPOTS;
  if (first >= POSITIONS) return;
  global const T *windows[SPOTS];
  EACH(spot, SPOTS) {
    windows[spot] = input + get_global_id(2) * CHANNELS * PLANE;
    uint rest = min(first + spot, POSITIONS - 1);
    EACH(dim, RANK) {
      windows[spot] += rest % sizes[dim] * steps[dim];
      rest /= sizes[dim];
    }
  }
  weights += get_global_id(1) * CHANNELS * TAPS * BLOCK;
  Vector sums[SPOTS][VECTORS];
  EACH(spot, SPOTS) EACH(v, VECTORS) sums[spot][v] = (Vector)0;
  _Pragma("nounroll") for (long plane = 0; plane < (long)CHANNELS * PLANE; plane += PLANE)
    _Pragma("unroll UNROLLED") for (int tap = 0; tap < TAPS; tap++, weights += BLOCK)
      EACH(spot, SPOTS) EACH(v, VECTORS) sums[spot][v] += MUL(windows[spot][plane + offsets[tap]], LOAD(v, weights));

  T tile[SPOTS][BLOCK];
  EACH(spot, SPOTS) EACH(v, VECTORS) STORE(sums[spot][v], v, tile[spot]);
  const long top = get_global_id(1) * BLOCK, count = OUTPUTS % BLOCK ? min(OUTPUTS - top, (long)BLOCK) : BLOCK;
  output += (get_global_id(2) * OUTPUTS + top) * POSITIONS + first;
  for (long out = 0; out < count; out++, output += POSITIONS)
    EACH(spot, SPOTS) if (POSITIONS % SPOTS == 0 || first + spot < POSITIONS) output[spot] = tile[spot][out];
})";

/// Keeps positions and offsets within an `int`.
constexpr int64_t maxPlane = INT32_MAX - 1024;

/// A GPU's driver picks groups that divide the range.
constexpr int64_t groupMultiple = 64;

/// Windows up to this size are unrolled.
constexpr int64_t maxUnrolledTaps = 9;

/// The sums of one work-item.
struct Tile {
  int64_t width, vectors, spots;
};

/// On a CPU they take three quarters of the vector registers, of which there are 32 if they have 64 bytes, else 16.
Tile tileFor(const DeviceState &device, DType dtype, int64_t outputs) {
  if (!device.isCpu || is_complex(dtype)) return {1, std::clamp<int64_t>(outputs, 1, 8), 1};
  int64_t bytes = device.vectorBytes, width = bytes / element_size(dtype);
  int64_t all = divideUp(outputs, width), vectors = divideUp(all, divideUp(all, bytes == 64 ? 4 : 2));
  return {width, vectors, vectors == 1 ? 8 : 6};
}

/// A window over the last dimensions of a dense input.
struct Geometry : WindowGeometry {
  Geometry(const char *name, const Tensor &input, const Shape &sizes, const Window &window, const Shape &defaultStride)
      : WindowGeometry(name, input, sizes, window, defaultStride), output(placesIn(name, input, input.sizes())) {}

  Tensor padded(const Tensor &input, Scalar value) const {
    if (std::ranges::max(padding) == 0) return input;
    Shape sizes = input.sizes();
    std::ranges::transform(padding, std::span(sizes).last(rank()), sizes.end() - rank(),
                           [](int64_t pad, int64_t size) { return size + 2 * pad; });
    auto interior = [*this](Tensor whole) {
      for (int64_t dim = 0; dim < rank(); ++dim)
        whole = whole.slice(dim - rank(), padding[dim], whole.size(dim - rank()) - padding[dim]);
      return whole;
    };
    Tensor result = input.new_full(sizes, value);
    interior(result).copy_(input.detach());
    return record(result, {{input, interior}});
  }

  /// A view of a padded input as (leading..., output..., kernel...).
  Tensor windows(Tensor input) const {
    for (int64_t dim = 0; dim < rank(); ++dim)
      input = input.unfold(-rank(), span(dim), stride[dim]).slice(-1, 0, {}, dilation[dim]);
    return input;
  }

  Shape output;
};

Tensor directly(const Tensor &input, const Tensor &weight, const Geometry &geometry) {
  int64_t batch = input.size(0), channels = input.size(1), outputs = weight.size(0), taps = countOf(geometry.kernel);
  Shape planeSizes(input.sizes().begin() + 2, input.sizes().end()), sizes = geometry.output;
  int64_t plane = countOf(planeSizes), positions = countOf(sizes);
  require(plane <= maxPlane, "conv: a channel of {} is too large", input);
  sizes.insert(sizes.begin(), {batch, outputs});
  if (weight.numel() == 0) return input.new_zeros(sizes);

  Shape steps = denseStrides(planeSizes), offsets{0};
  for (int64_t dim = 0; dim < geometry.rank(); ++dim) {
    for (int64_t offset : std::exchange(offsets, {}))
      for (int64_t tap = 0; tap < geometry.kernel[dim]; ++tap)
        offsets.push_back(offset + tap * geometry.dilation[dim] * steps[dim]);
    steps[dim] *= geometry.output[dim] > 1 ? geometry.stride[dim] : 0;
  }

  EngineLock lock(engineMutex());
  const auto [width, vectors, spots] = tileFor(input.device().state(), input.dtype(), outputs);
  int64_t block = width * vectors, blocks = divideUp(outputs, block);
  Tensor filters = weight.detach().reshape({outputs, channels * taps});
  if (outputs % block) filters = cat({filters, filters.new_zeros({blocks * block - outputs, channels * taps})});
  filters = packed(filters.reshape({blocks, block, channels * taps}).transpose(1, 2));
  Tensor source = packed(input), result = input.new_empty(sizes);
  size_t items = width > 1 ? divideUp(positions, spots) : divideUp(positions, groupMultiple) * groupMultiple;
  Launch launch{.global = {items, static_cast<size_t>(blocks), static_cast<size_t>(batch)}};
  if (width > 1) launch.local = {1, 1, 1};
  for (const Tensor &tensor : {source, filters, result}) launch.add(blockOf(tensor));
  runKernel(input.device(),
            {directKernel,
             input.dtype(),
             {{"WIDTH", {width}},
              {"VECTORS", {vectors}},
              {"SPOTS", {spots}},
              {"CHANNELS", {channels}},
              {"OUTPUTS", {outputs}},
              {"PLANE", {plane}},
              {"POSITIONS", {positions}},
              {"RANK", {geometry.rank()}},
              {"TAPS", {taps}},
              {"UNROLLED", {taps <= maxUnrolledTaps ? taps : 1}},
              {"OFFSETS", offsets},
              {"SIZES", {geometry.output.rbegin(), geometry.output.rend()}},
              {"STEPS", {steps.rbegin(), steps.rend()}}}},
            std::move(launch));
  return result;
}

/// Of a padded input. The gradients are products with its windows, as (batch, channel and tap, position).
Tensor convolved(const Tensor &input, const Tensor &weight, const Geometry &geometry) {
  Tensor result = directly(input, weight, geometry);
  Saved x = input, w = weight;
  Shape order(2 + 2 * geometry.rank());
  std::iota(order.begin(), order.end(), 0);
  std::rotate(order.begin() + 2, order.end() - geometry.rank(), order.end());
  auto toInput = [=](const Tensor &g) {
    Tensor whole = g.new_zeros(x->sizes()), windows = geometry.windows(whole).permute(order);
    Tensor parts = matmul(conj(w->flatten(1).t()), g.flatten(2)).view(windows.sizes());
    // One tap at a time, since its places do not overlap.
    for (int64_t tap = 0; tap < countOf(geometry.kernel); ++tap) {
      std::vector<Index> at{Slice{}, Slice{}};
      for (size_t dim = 0; int64_t step : denseStrides(geometry.kernel))
        at.emplace_back(tap / step % geometry.kernel[dim++]);
      windows.index(at).add_(parts.index(at));
    }
    return whole;
  };
  auto toWeight = [=](const Tensor &g) {
    Tensor columns = geometry.windows(*x).permute(order).flatten(1, 1 + geometry.rank()).flatten(2);
    return matmul(g.flatten(2), conj(columns.transpose(1, 2))).sum({0}).view(w->sizes());
  };
  return record(result, {{input, toInput}, {weight, toWeight}});
}

} // namespace

Tensor conv(const Tensor &input, const Tensor &weight, const Tensor &bias, const Window &window, int64_t groups) {
  requireAlike("conv", input, weight);
  if (input.dim() >= 2 && input.dim() == weight.dim() - 1)
    return asFresh(conv(input.unsqueeze(0), weight, bias, window, groups).squeeze(0));
  require(input.dim() >= 3 && input.dim() == weight.dim() && groups > 0 && input.size(1) == weight.size(1) * groups &&
              weight.size(0) % groups == 0 && input.dtype() >= DType::Float16,
          "conv: {} and {} are not a floating-point input and its weight in {} groups", input, weight, groups);
  Geometry geometry("conv", input, {weight.sizes().begin() + 2, weight.sizes().end()}, window, {1});
  DType wide = accumulatorType(input.dtype());
  std::vector<Tensor> inputs = geometry.padded(input.to(wide), 0).chunk(groups, 1),
                      parts = weight.to(wide).chunk(groups);
  std::ranges::transform(inputs, parts, parts.begin(),
                         [&](const Tensor &x, const Tensor &w) { return convolved(x, w, geometry); });
  Tensor result = groups == 1 ? parts[0] : cat(parts, 1);
  if (!bias.defined()) return result.to(input.dtype());
  requireAlike("conv", weight, bias);
  require(bias.sizes() == Shape{weight.size(0)}, "conv: {} is not a bias for {}", bias, weight);
  Shape sizes(input.dim() - 1, 1);
  sizes[0] = bias.size(0);
  return (result + bias.view(sizes)).to(input.dtype());
}

Tensor conv2d(const Tensor &input, const Tensor &weight, const Tensor &bias, const Window &window, int64_t groups) {
  require(weight.dim() == 4, "conv2d: {} is not a weight of two spatial dimensions for {}", weight, input);
  return conv(input, weight, bias, window, groups);
}

Tensor max_pool(const Tensor &input, const Shape &kernel, const Window &window) {
  require(!kernel.empty() && input.dim() >= std::ssize(kernel) && is_floating_point(input.dtype()),
          "max_pool: a window of {} does not suit {}", kernel, input);
  Geometry geometry("max_pool", input, kernel, window, kernel);
  Tensor windows = geometry.windows(geometry.padded(input, -HUGE_VAL));
  // Only the gradient needs to know which element it was.
  if (isTracked(input)) return windows.flatten(-geometry.rank()).max(-1).values;
  Shape dims(geometry.rank());
  std::iota(dims.begin(), dims.end(), -geometry.rank());
  return windows.amax(dims);
}

} // namespace weft::tensor
