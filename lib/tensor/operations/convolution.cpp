#include "tensor/state.h"

#include <numeric>

namespace weft::tensor {

using namespace detail;

namespace {

/// A work-item makes BLOCK output channels at one position. The weights are [block][channel][tap][BLOCK].
constexpr const char *directKernel = R"(
kernel void run(global const T *input, global const T *weights, global T *output) {
  int position = get_global_id(0);
  if (position >= POSITIONS) return;
  input += get_global_id(2) * CHANNELS * INPUT_PLANE + ORIGIN;
  weights += get_global_id(1) * CHANNELS * TAPS * BLOCK;
  T sums[BLOCK];
  _Pragma("unroll") for (int out = 0; out < BLOCK; out++) sums[out] = (T)0;
  for (int channel = 0; channel < CHANNELS; channel++, input += INPUT_PLANE)
    _Pragma("nounroll") for (int tap = 0; tap < TAPS; tap++, weights += BLOCK) {
      T value = input[offsets[tap]];
      _Pragma("unroll") for (int out = 0; out < BLOCK; out++) sums[out] += MUL(value, weights[out]);
    }
  output += (get_global_id(2) * get_global_size(1) + get_global_id(1)) * BLOCK * OUTPUT_PLANE + position;
  _Pragma("unroll") for (int out = 0; out < BLOCK; out++) output[out * OUTPUT_PLANE] = sums[out];
})";

constexpr int64_t channelBlock = 8, planeMultiple = 64;

/// A window with a value for each of the input's last dimensions.
struct Geometry {
  Geometry(const char *name, const Tensor &input, const Shape &sizes, const Window &window, const Shape &defaultStride)
      : kernel(sizes) {
    auto spread = [&](const Shape &given, int64_t least) {
      require((given.size() == 1 || given.size() == kernel.size()) &&
                  std::ranges::all_of(given, [&](int64_t value) { return value >= least && value <= INT32_MAX; }),
              "{}: {} does not suit a window of {} on {}", name, given, kernel, input);
      return given.size() == 1 ? Shape(kernel.size(), given[0]) : given;
    };
    spread(kernel, 1);
    stride = spread(window.stride.empty() ? defaultStride : window.stride, 1);
    padding = spread(window.padding, 0);
    dilation = spread(window.dilation, 1);
    for (int64_t dim = 0; dim < rank(); ++dim) {
      int64_t room = input.size(dim - rank()) + 2 * padding[dim] - span(dim);
      require(room >= 0, "{}: a window of {} does not fit {}", name, kernel, input);
      output.push_back(room / stride[dim] + 1);
    }
  }

  int64_t rank() const { return std::ssize(kernel); }
  int64_t span(int64_t dim) const { return (kernel[dim] - 1) * dilation[dim] + 1; }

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

  Shape kernel, stride, padding, dilation, output;
};

/// With strides of one, the output gets the rows of the input and is cut to size afterwards. Then each tap is a fixed
/// distance from the position, and neighbouring work-items load neighbouring elements even across rows.
Tensor directly(const Tensor &input, const Tensor &weight, const Geometry &geometry) {
  EngineLock lock(engineMutex());
  Tensor source = packed(input);
  int64_t batch = input.size(0), channels = input.size(1), outputs = weight.size(0), taps = countOf(geometry.kernel);
  int64_t blocks = (outputs + channelBlock - 1) / channelBlock,
          inputPlane = countOf({input.sizes().begin() + 2, input.sizes().end()});
  require(inputPlane <= INT32_MAX / channelBlock - planeMultiple, "conv: a channel of {} is too large", input);
  Shape steps = denseStrides({input.sizes().begin() + 2, input.sizes().end()}), offsets{0};
  bool isFlat = std::ranges::max(geometry.stride) == 1;
  Layout plane{geometry.output, isFlat ? steps : denseStrides(geometry.output)};
  std::string origin = isFlat ? "position" : "0";
  for (int64_t dim = 0; dim < geometry.rank(); ++dim) {
    for (int64_t offset : std::exchange(offsets, {}))
      for (int64_t tap = 0; tap < geometry.kernel[dim]; ++tap)
        offsets.push_back(offset + tap * geometry.dilation[dim] * steps[dim]);
    if (!isFlat)
      origin += fmt::format(" + position / {} % {} * {}", plane.strides[dim], plane.sizes[dim],
                            geometry.stride[dim] * steps[dim]);
  }
  int64_t outputPlane = (plane.end() + planeMultiple - 1) / planeMultiple * planeMultiple;

  Tensor filters = weight.detach().reshape({outputs, channels * taps});
  if (outputs % channelBlock)
    filters = cat({filters, filters.new_zeros({blocks * channelBlock - outputs, channels * taps})});
  filters = packed(filters.reshape({blocks, channelBlock, channels * taps}).transpose(1, 2));
  Tensor result = input.new_empty({batch, blocks * channelBlock, outputPlane});
  Launch launch{.global = {static_cast<size_t>(outputPlane), static_cast<size_t>(blocks), static_cast<size_t>(batch)}};
  for (const Tensor &tensor : {source, filters, result}) launch.add(blockOf(tensor));
  runKernel(
      input.device(),
      arithmeticOn(input.device().state(), input.dtype()) +
          fmt::format(
              "#define BLOCK {}\n#define CHANNELS {}\n#define TAPS {}\n#define POSITIONS {}\n#define INPUT_PLANE {}\n"
              "#define OUTPUT_PLANE {}\n#define ORIGIN ({})\nconstant int offsets[] = {{{}}};\n{}",
              channelBlock, channels, taps, plane.end(), inputPlane, outputPlane, origin, fmt::join(offsets, ", "),
              directKernel),
      std::move(launch));
  plane.sizes.insert(plane.sizes.begin(), {batch, outputs});
  plane.strides.insert(plane.strides.begin(), {result.strides()[0], outputPlane});
  return alias(result, plane).clone(MemoryFormat::Contiguous);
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
