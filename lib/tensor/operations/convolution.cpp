#include "tensor/operations/window_product.h"
#include "weft/layers.h"

#include <numeric>

namespace weft::tensor {

using namespace detail;

namespace {

Shape joined(std::initializer_list<Shape> lists) {
  Shape all;
  for (const Shape &list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

/// `count` numbers from `first` on.
Shape numbersFrom(int64_t first, int64_t count) {
  Shape numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

/// A convolution and its two adjoints. Each of the three is the gradient of the others. None records a history.
struct Convolution {
  Tensor forward(const Tensor &input, const Tensor &weight, const Tensor &bias = {}) const {
    return windowProduct(name, input, weight, bias, window, groups);
  }

  /// From the sizes of the output to those of the input. The result has its channels last.
  Tensor transposed(const Tensor &output, const Tensor &weight) const {
    NoGradGuard guard;
    WindowGeometry mirrored = window;
    for (int64_t dim = 0; dim < window.rank(); ++dim)
      mirrored.padding[dim] = window.span(dim) - 1 - window.padding[dim];
    const int64_t taps = window.taps(), channels = weight.size(1), outputs = weight.size(0) / groups;
    const Tensor filters = weight.reshape({groups, outputs, channels, taps});
    if (std::ranges::max(window.stride) > 1 || std::ranges::min(mirrored.padding) < 0)
      return scattered(output, filters);
    const Tensor turned =
        flip(filters, {3}).transpose(1, 2).reshape(joined({{groups * channels, outputs}, window.kernel}));
    return windowProduct(name, output, turned, {}, {mirrored, window.output, window.input}, groups);
  }

  /// The sum of each window of the input, weighted by the output at its place.
  Tensor correlation(const Tensor &input, const Tensor &output) const {
    NoGradGuard guard;
    const int64_t rank = window.rank(), channels = input.size(1) / groups, outputs = output.size(1) / groups;
    Tensor padded = input.contiguous(MemoryFormat::ChannelsLast);
    if (std::ranges::max(window.padding) > 0) padded = pad(padded, window.margins());
    const Tensor windows = window.windows(padded);
    const Shape sizes = joined({{output.size(1), channels}, window.kernel});
    if (channels == 1 && outputs == 1) {
      const Tensor spread =
          output.contiguous(MemoryFormat::ChannelsLast).view(joined({output.sizes(), Shape(rank, 1)}));
      return (windows.to(accumulatorType(input.dtype())) * spread)
          .sum(joined({{0}, numbersFrom(2, rank)}))
          .view(sizes)
          .to(input.dtype());
    }
    const Tensor sums =
        input.device().state().isCpu && is_floating_point(input.dtype()) && input.numel() && output.numel()
            ? windowCorrelation(padded, output, window, groups)
            : matmul(inGroups(windows)
                         .permute(joined({{1, 0}, numbersFrom(3, 2 * rank), {2}}))
                         .reshape({groups, output.size(0) * countOf(window.output), window.taps() * channels})
                         .transpose(1, 2),
                     rowsOf(output));
    return sums.view({groups, window.taps(), channels, outputs}).transpose(1, 3).contiguous().view(sizes);
  }

  const char *name;
  DenseWindow window;
  int64_t groups;

private:
  /// Splits dimension 1 into the groups and their channels.
  Tensor inGroups(const Tensor &x) const {
    return x.view(joined({{x.size(0), groups, x.size(1) / groups}, {x.sizes().begin() + 2, x.sizes().end()}}));
  }

  /// As (group, pixel, channel).
  Tensor rowsOf(const Tensor &output) const {
    return inGroups(output.contiguous(MemoryFormat::ChannelsLast))
        .permute(joined({{1, 0}, numbersFrom(3, window.rank()), {2}}))
        .reshape({groups, output.size(0) * countOf(window.output), output.size(1) / groups});
  }

  /// Adds each tap's share to the input in turn, since the places of one tap do not overlap.
  Tensor scattered(const Tensor &output, const Tensor &filters) const {
    const int64_t rank = window.rank(), channels = filters.size(2);
    const DType wide = accumulatorType(output.dtype());
    Shape sizes{output.size(0), groups * channels};
    for (int64_t dim = 0; dim < rank; ++dim) sizes.push_back(window.input[dim] + 2 * window.padding[dim]);
    const Tensor whole = output.new_zeros(sizes, {.dtype = wide, .memory_format = MemoryFormat::ChannelsLast});
    const Tensor windows = inGroups(window.windows(whole));
    const bool isDepthwise = channels == 1 && filters.size(1) == 1;
    const Tensor parts = isDepthwise
                             ? inGroups(output.to(wide))
                             : matmul(rowsOf(output).to(wide), filters.to(wide).transpose(2, 3).flatten(2))
                                   .view(joined({{groups, output.size(0)}, window.output, {window.taps(), channels}}))
                                   .permute(joined({{1, 0, rank + 3}, numbersFrom(2, rank + 1)}));
    for (int64_t tap = 0; tap < window.taps(); ++tap) {
      Tensor places = windows;
      for (int64_t dim = rank, rest = tap; dim-- > 0; rest /= window.kernel[dim])
        places = places.select(-1, rest % window.kernel[dim]);
      places.add_(isDepthwise ? parts * filters.select(3, tap).view(joined({{groups}, Shape(rank + 1, 1)}))
                              : parts.select(-1, tap));
    }
    return pad(whole, window.margins(-1)).to(output.dtype()).contiguous(MemoryFormat::ChannelsLast);
  }
};

Tensor biasGradient(const Tensor &g) { return g.sum(joined({{0}, numbersFrom(2, g.dim() - 2)})); }

void checkOperands(const char *name, const Tensor &input, const Tensor &weight, const Tensor &bias, int64_t groups,
                   bool isTransposed = false) {
  require<DTypeError>(input.dtype() >= DType::Float16, "{}: the input {} is not floating-point or complex", name,
                      input);
  require(weight.dim() >= 3, "{}: the weight {} lacks a dimension of (outputs, channels, kernel...)", name, weight);
  const int64_t rank = weight.dim() - 2;
  require(input.dim() == rank + 2 || input.dim() == rank + 1,
          "{}: the input {} has {} dimensions, and the weight {} takes {}, or {} without a batch", name, input,
          input.dim(), weight, rank + 2, rank + 1);
  require(groups > 0, "{}: the number of groups is {}, and must be positive", name, groups);
  const int64_t channels = input.size(-rank - 1), outputs = isTransposed ? weight.size(1) * groups : weight.size(0);
  const int64_t taken = isTransposed ? weight.size(0) / groups : weight.size(1);
  require(channels % groups == 0 && channels / groups == taken,
          "{}: the input {} has {} channels, and the weight {} takes {}{}", name, input, channels, weight, taken,
          groups == 1 ? "" : fmt::format(" in each of {} groups", groups));
  require(weight.size(0) % groups == 0, "{}: the weight {} has {} {} channels, which do not divide into {} groups",
          name, weight, weight.size(0), isTransposed ? "input" : "output", groups);
  if (!bias.defined()) return;
  requireAlike(name, weight, bias);
  require(bias.sizes() == Shape{outputs}, "{}: the bias {} is not a vector of the weight's {} output channels", name,
          bias, outputs);
}

Tensor denseConvolution(const char *name, const Tensor &given, const Tensor &weight, const Tensor &bias,
                        const Window &window, int64_t groups) {
  checkOperands(name, given, weight, bias, groups);
  const Convolution it{name, {name, given, {weight.sizes().begin() + 2, weight.sizes().end()}, window, {1}}, groups};
  const bool isBatched = given.dim() == weight.dim();
  const Tensor input = isBatched ? given : given.unsqueeze(0);
  const MemoryFormat format = isBatched ? formatOf(input) : MemoryFormat::Contiguous;
  Tensor result = it.forward(input, weight, bias);
  if (isTracked(input) || isTracked(weight) || isTracked(bias))
    result = record(result, {{input, [=, w = Saved(weight)](const Tensor &g) { return it.transposed(g, conj(*w)); }},
                             {weight, [=, x = Saved(input)](const Tensor &g) { return it.correlation(conj(*x), g); }},
                             {bias, biasGradient}});
  result = result.contiguous(format);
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

Tensor conv_transpose(const Tensor &input, const Tensor &weight, const Tensor &bias, const Window &window,
                      const Shape &output_padding, int64_t groups) {
  constexpr const char *name = "conv_transpose";
  requireAlike(name, input, weight);
  checkOperands(name, input, weight, bias, groups, true);
  if (input.dim() < weight.dim())
    return asFresh(
        conv_transpose(input.unsqueeze(0), weight, bias, window, output_padding, groups).contiguous().squeeze(0));
  const WindowGeometry geometry(name, input, {weight.sizes().begin() + 2, weight.sizes().end()}, window, {1});
  const Shape places(input.sizes().begin() + 2, input.sizes().end());
  require(output_padding.size() == 1 || output_padding.size() == places.size(),
          "{}: the output padding {} must have one value, or one for each spatial dimension of {}", name,
          output_padding, input);
  Shape sizes;
  for (int64_t dim = 0; dim < geometry.rank(); ++dim) {
    const int64_t extra = output_padding[dim % output_padding.size()];
    require(extra >= 0 && extra < geometry.stride[dim], "{}: the output padding {} for {} is not below the stride {}",
            name, output_padding, input, geometry.stride);
    sizes.push_back((places[dim] - 1) * geometry.stride[dim] + geometry.span(dim) - 2 * geometry.padding[dim] + extra);
    require(places[dim] > 0 && sizes.back() > 0, "{}: the padding {} leaves nothing of {}", name, geometry.padding,
            input);
  }
  const Convolution it{name, {geometry, sizes, places}, groups};
  Tensor result = record(it.transposed(input, weight).detach(),
                         {{input, [=, w = Saved(weight)](const Tensor &g) { return it.forward(g, conj(*w)); }},
                          {weight, [=, x = Saved(input)](const Tensor &g) { return it.correlation(g, conj(*x)); }}});
  if (bias.defined()) result = result + bias.view(joined({bias.sizes(), Shape(geometry.rank(), 1)}));
  return result.contiguous(formatOf(input));
}

} // namespace weft::tensor
