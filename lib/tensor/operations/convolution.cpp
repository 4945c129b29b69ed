#include "tensor/operations/blocked_sum.h"
#include "tensor/operations/window.h"

#include <numeric>

namespace weft::tensor {

using namespace detail;

namespace {

/// A work-item makes VECTORS x WIDTH output channels at SPOTS positions. The weights are [block][channel][tap][BLOCK].
/// `starts` has where each position's window begins in an image, and `offsets` where each channel's tap is from there.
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
#define EACH_SUM EACH(spot, SPOTS) EACH(v, VECTORS)

kernel ATTRIBUTES void run(global const T *input, global const T *weights, global const long *starts,
                           global const long *offsets, long image, long terms, long outputs, long positions,
                           global T *output) {
  const long first = ITEM * SPOTS;
  if (first >= positions) return;
  global const T *windows[SPOTS];
  EACH(spot, SPOTS) windows[spot] = input + get_global_id(2) * image + starts[min(first + spot, positions - 1)];
  weights += get_global_id(1) * terms * BLOCK;
  Vector totals[SPOTS][VECTORS], runs[SPOTS][VECTORS], sums[SPOTS][VECTORS];
  EACH_SUM totals[spot][v] = (Vector)0;
  EACH_RUN(0, terms) {
    EACH_SUM runs[spot][v] = (Vector)0;
    EACH_PART(terms) {
      EACH_SUM sums[spot][v] = (Vector)0;
      _Pragma("nounroll") EACH_TERM(term, terms)
        EACH_SUM sums[spot][v] += MUL(windows[spot][offsets[term]], LOAD(v, weights + term * BLOCK));
      EACH_SUM runs[spot][v] += sums[spot][v];
    }
    EACH_SUM totals[spot][v] += runs[spot][v];
  }

  T tile[SPOTS][BLOCK];
  EACH_SUM STORE(totals[spot][v], v, tile[spot]);
  const long top = get_global_id(1) * BLOCK, count = min(outputs - top, (long)BLOCK);
  output += (get_global_id(2) * outputs + top) * positions + first;
  if (first + SPOTS <= positions)
    for (long out = 0; out < count; out++) EACH(spot, SPOTS) output[out * positions + spot] = tile[spot][out];
  else
    for (long out = 0; out < count; out++)
      for (long spot = 0; first + spot < positions; spot++) output[out * positions + spot] = tile[spot][out];
})";

/// A GPU's driver picks groups that divide the range.
constexpr int64_t groupMultiple = 64;

/// The sums of one work-item.
struct Tile {
  int64_t width, vectors, spots;
};

/// On a CPU they take three quarters of the vector registers, of which there are 32 if they have 64 bytes, else 16.
Tile tileFor(const DeviceState &device, DType dtype, int64_t outputs) {
  if (!device.isCpu || is_complex(dtype)) return {1, outputs > 4 ? 8 : outputs > 1 ? 4 : 1, 1};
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

/// The offset of each element of such a layout, in row-major order.
Tensor offsetsOf(const Shape &sizes, const Shape &strides, Device device) {
  Layout layout{sizes, strides};
  return packed(alias(positions({layout.end()}, device), layout));
}

Tensor directly(const Tensor &input, const Tensor &weight, const Geometry &geometry) {
  int64_t batch = input.size(0), channels = input.size(1), outputs = weight.size(0), taps = countOf(geometry.kernel);
  Shape sizes = geometry.output, imageSizes(input.sizes().begin() + 1, input.sizes().end());
  int64_t places = countOf(sizes);
  sizes.insert(sizes.begin(), {batch, outputs});
  if (weight.numel() == 0) return input.new_zeros(sizes);

  Shape termSteps = denseStrides(imageSizes), placeSteps(geometry.rank());
  for (int64_t dim = 0; dim < geometry.rank(); ++dim) {
    placeSteps[dim] = geometry.output[dim] > 1 ? termSteps[dim + 1] * geometry.stride[dim] : 0;
    termSteps[dim + 1] *= geometry.kernel[dim] > 1 ? geometry.dilation[dim] : 0;
  }
  Tensor starts = offsetsOf(geometry.output, placeSteps, input.device());
  Tensor offsets = offsetsOf({weight.sizes().begin() + 1, weight.sizes().end()}, termSteps, input.device());

  const auto [width, vectors, spots] = tileFor(input.device().state(), input.dtype(), outputs);
  int64_t block = width * vectors, blocks = divideUp(outputs, block);
  Tensor filters = weight.detach().reshape({outputs, channels * taps});
  if (outputs % block) filters = cat({filters, filters.new_zeros({blocks * block - outputs, channels * taps})});
  filters = filters.reshape({blocks, block, channels * taps}).transpose(1, 2);
  Tensor result = input.new_empty(sizes);
  int64_t items = width > 1 ? divideUp(places, spots) : divideUp(places, groupMultiple) * groupMultiple;
  runWritten(
      {withBlockedSums(directKernel), input.dtype(), {{"WIDTH", {width}}, {"VECTORS", {vectors}}, {"SPOTS", {spots}}}},
      {items, blocks, batch},
      {input, filters, starts, offsets, countOf(imageSizes), channels * taps, outputs, places, result},
      width > 1 ? Shape{1} : Shape{});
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

void checkOperands(const char *name, const Tensor &input, const Tensor &weight, const Tensor &bias, int64_t groups) {
  require(input.dtype() >= DType::Float16, "{}: the input {} is not floating-point or complex", name, input);
  require(weight.dim() >= 3, "{}: the weight {} lacks a dimension of (outputs, channels, kernel...)", name, weight);
  const int64_t rank = weight.dim() - 2;
  require(input.dim() == rank + 2 || input.dim() == rank + 1,
          "{}: the input {} has {} dimensions, and the weight {} takes {}, or {} without a batch", name, input,
          input.dim(), weight, rank + 2, rank + 1);
  require(groups > 0, "{}: the number of groups is {}, and must be positive", name, groups);
  const int64_t channels = input.size(-rank - 1), outputs = weight.size(0);
  require(channels % groups == 0 && channels / groups == weight.size(1),
          "{}: the input {} has {} channels, and the weight {} takes {}{}", name, input, channels, weight,
          weight.size(1), groups == 1 ? "" : fmt::format(" in each of {} groups", groups));
  require(outputs % groups == 0, "{}: the weight {} has {} output channels, which do not divide into {} groups", name,
          weight, outputs, groups);
  if (!bias.defined()) return;
  requireAlike(name, weight, bias);
  require(bias.sizes() == Shape{outputs}, "{}: the bias {} is not a vector of the weight's {} output channels", name,
          bias, outputs);
}

Tensor denseConvolution(const char *name, const Tensor &given, const Tensor &weight, const Tensor &bias,
                        const Window &window, int64_t groups) {
  checkOperands(name, given, weight, bias, groups);
  Geometry geometry(name, given, {weight.sizes().begin() + 2, weight.sizes().end()}, window, {1});
  const bool isBatched = given.dim() == weight.dim();
  Tensor input = isBatched ? given : given.unsqueeze(0);
  DType wide = accumulatorType(input.dtype());
  std::vector<Tensor> inputs = geometry.padded(input.to(wide), 0).chunk(groups, 1),
                      parts = weight.to(wide).chunk(groups);
  std::ranges::transform(inputs, parts, parts.begin(),
                         [&](const Tensor &x, const Tensor &w) { return convolved(x, w, geometry); });
  Tensor result = groups == 1 ? parts[0] : cat(parts, 1);
  if (bias.defined()) {
    Shape sizes(input.dim() - 1, 1);
    sizes[0] = bias.size(0);
    result = result + bias.view(sizes);
  }
  result = result.to(input.dtype());
  return isBatched ? result : asFresh(result.squeeze(0));
}

} // namespace

Tensor conv(const Tensor &input, const Tensor &weight, const Tensor &bias, const Window &window, int64_t groups) {
  requireAlike("conv", input, weight);
  return denseConvolution("conv", input, weight, bias, window, groups);
}

Tensor conv2d(const Tensor &input, const Tensor &weight, const Tensor &bias, const Window &window, int64_t groups) {
  requireAlike("conv2d", input, weight);
  require(weight.dim() == 4, "conv2d: the weight {} has {} dimensions, not the 4 of (outputs, channels, height, width)",
          weight, weight.dim());
  return denseConvolution("conv2d", input, weight, bias, window, groups);
}

Tensor max_pool(const Tensor &input, const Shape &kernel, const Window &window) {
  require(input.defined(), "max_pool: the input is an undefined tensor");
  require(is_floating_point(input.dtype()), "max_pool: the input {} is not floating-point", input);
  require(!kernel.empty(), "max_pool: the kernel has no sizes");
  require(input.dim() >= std::ssize(kernel), "max_pool: the input {} has fewer dimensions than the kernel {}", input,
          kernel);
  Geometry geometry("max_pool", input, kernel, window, kernel);
  Tensor windows = geometry.windows(geometry.padded(input, -HUGE_VAL));
  // Only the gradient needs to know which element it was.
  if (isTracked(input)) return windows.flatten(-geometry.rank()).max(-1).values;
  Shape dims(geometry.rank());
  std::iota(dims.begin(), dims.end(), -geometry.rank());
  return windows.amax(dims);
}

} // namespace weft::tensor
