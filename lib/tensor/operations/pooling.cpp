#include "tensor/operations/dense_window.h"
#include "weft/layers.h"

#include <numeric>

namespace weft::tensor {

using namespace detail;

namespace {

/// Work-items go along the channels if those are last, and otherwise along a line. A winner is a pixel of its image.
constexpr std::string_view poolingRange = R"(
#define CHANNELS (HAS_CHANNELS ? (J)get_global_size(0) : 1)
#define CHANNEL (HAS_CHANNELS ? (J)get_global_id(0) : 0)
#define X (J)get_global_id(HAS_CHANNELS ? 1 : 0)
#define LINE (J)get_global_id(HAS_CHANNELS ? 2 : 1)
)";

constexpr std::string_view maxPoolKernel = R"(
kernel void max_pool(global const T *input, global T *output, global long *winners, Geometry g) {
  fixGeometry(&g);
  const Place place = locate(&g, LINE, X);
  T greatest = -INFINITY;
  J winner = -1, area = 1;
  EACH_TAP(g) {
    J pixel;
    /* A tap in the padding reads the first pixel and ignores it, so that no load needs a mask. */
    const bool isInside = findPixel(&g, &place, tap, &pixel);
    const T value = input[(isInside ? pixel : 0) * CHANNELS + CHANNEL];
    const bool wins = isInside & (value > greatest | value != value);
    winner = wins | isInside & winner < 0 ? pixel : winner;
    greatest = wins ? value : greatest;
  }
  EACH_DIM area *= g.in[dim];
  const J at = (LINE * g.out[RANK - 1] + X) * CHANNELS + CHANNEL;
  output[at] = greatest;
  if (HAS_WINNERS) winners[at] = winner - place.image * area;
})";

/// Each pixel of the input looks at the windows that cover it, so no two work-items write one place.
constexpr std::string_view maxPoolGradientKernel = R"(
kernel void max_pool_gradient(global const T *given, global T *result, global const long *winners, Geometry g) {
  fixGeometry(&g);
  J at[RANK], image = LINE, own = 0, area = 1;
  EACH_DIM {
    at[dim] = dim == RANK - 1 ? X : image % g.in[dim];
    if (dim < RANK - 1) image /= g.in[dim];
    own += at[dim] * area;
    area *= g.in[dim];
  }
  T sum = 0;
  EACH_TAP(g) {
    J rest = tap, position = 0, step = 1;
    bool isCovered = true;
    EACH_DIM {
      const J corner = at[dim] + g.padding[dim] - rest % g.size[dim] * g.dilation[dim], place = corner / g.stride[dim];
      isCovered &= corner >= 0 & place * g.stride[dim] == corner & place < g.out[dim];
      position += place * step;
      step *= g.out[dim];
      rest /= g.size[dim];
    }
    const J index = (image * step + position) * CHANNELS + CHANNEL;
    if (isCovered) sum += (J)winners[index] == own ? given[index] : 0;
  }
  result[(image * area + own) * CHANNELS + CHANNEL] = sum;
})";

DenseWindow poolingWindow(const char *name, const Tensor &input, const Shape &kernel, const Window &window) {
  require(input.defined(), "{}: the input is an undefined tensor", name);
  require<DTypeError>(is_floating_point(input.dtype()), "{}: the input {} is not floating-point", name, input);
  require(!kernel.empty(), "{}: the kernel has no sizes", name);
  require(input.dim() >= std::ssize(kernel), "{}: the input {} has fewer dimensions than the kernel {}", name, input,
          kernel);
  return {name, input, kernel, window, kernel};
}

struct MaxPooling {
  MaxPooling(const char *name, const Tensor &input, const Shape &kernel, const Window &given)
      : window(poolingWindow(name, input, kernel, given)),
        format(input.dim() == window.rank() + 2 ? formatOf(input) : MemoryFormat::Contiguous) {}

  /// As the kernels read it.
  Tensor inOrder(const Tensor &x) const {
    const Tensor dense = x.contiguous(format);
    return dense.storage_offset() ? dense.clone() : dense;
  }

  /// From one side of the window to the other, which has the spatial sizes `to`. The winners may be undefined.
  Tensor run(std::string_view kernel, const Tensor &from, const Shape &to, const Tensor &winners) const {
    const Tensor source = inOrder(from.detach().to(accumulatorType(from.dtype())));
    const Tensor result = source.new_empty(sizesWith(from, to), {.memory_format = format});
    if (result.numel() == 0) return result.to(from.dtype());
    const bool hasChannels = format == MemoryFormat::ChannelsLast;
    const int64_t channels = hasChannels ? from.size(1) : 1, lines = result.numel() / channels / to.back();
    EngineLock lock(engineMutex());
    Launch launch = launchOver(hasChannels ? Shape{channels, to.back(), lines} : Shape{to.back(), lines}, {});
    const Tensor withPixel = source.numel() ? source : source.new_empty({channels});
    for (const Tensor &tensor : {withPixel, result, winners.defined() ? winners : source}) launch.add(blockOf(tensor));
    Recipe recipe{std::string(poolingRange).append(kernel),
                  source.dtype(),
                  {{"HAS_CHANNELS", {hasChannels}}, {"HAS_WINNERS", {winners.defined()}}}};
    window.describe(recipe, launch, std::max(source.numel(), result.numel()));
    runKernel(from.device(), recipe, std::move(launch));
    return result.to(from.dtype());
  }

  static Shape sizesWith(const Tensor &x, const Shape &spatial) {
    Shape sizes = x.sizes();
    std::ranges::copy(spatial, sizes.end() - std::ssize(spatial));
    return sizes;
  }

  DenseWindow window;
  MemoryFormat format;
};

ValuesAndIndices maxPool(const Tensor &input, const Shape &kernel, const Window &window, bool wantsIndices) {
  const MaxPooling pooling("max_pool", input, kernel, window);
  const DenseWindow &geometry = pooling.window;
  Tensor winners;
  if (wantsIndices || isTracked(input))
    winners = input.new_empty(MaxPooling::sizesWith(input, geometry.output),
                              {.dtype = DType::Int64, .memory_format = pooling.format});
  Tensor result = pooling.run(maxPoolKernel, input, geometry.output, winners);
  if (!isTracked(input)) return {result, winners};
  return {record(result, {{input,
                           [pooling, saved = Saved(winners)](const Tensor &g) {
                             return pooling.run(maxPoolGradientKernel, g, pooling.window.input, *saved);
                           }}}),
          winners};
}

/// The mean of each of `count` ranges that cover a dimension. Neighbouring ranges may share an element.
Tensor adaptiveMeans(const Tensor &x, int64_t dim, int64_t count) {
  const int64_t length = x.size(dim);
  if (length % count == 0) return x.unfold(dim, length / count, length / count).mean(-1);
  constexpr DType wide = DType::Int64;
  const int64_t longest = length / count + 2;
  const Tensor places = positions({count, 1}, x.device());
  const Tensor starts = apply("adaptive_avg_pool", "x * y / z", wide, {{places, wide}, {length, wide}, {count, wide}});
  const Tensor ends =
      apply("adaptive_avg_pool", "((x + 1) * y + z - 1) / z", wide, {{places, wide}, {length, wide}, {count, wide}});
  const Tensor members = starts + positions({longest}, x.device());
  const Tensor last = x.transpose(dim, -1);
  const Tensor ranges = index_select(last, -1, minimum(members, length - 1).flatten()).unfold(-1, longest, longest);
  return (where(members < ends, ranges, 0).sum(-1) / (ends - starts).flatten()).transpose(dim, -1);
}

} // namespace

Tensor max_pool(const Tensor &input, const Shape &kernel, const Window &window) {
  return maxPool(input, kernel, window, false).values;
}

ValuesAndIndices max_pool_with_indices(const Tensor &input, const Shape &kernel, const Window &window) {
  return maxPool(input, kernel, window, true);
}

Tensor max_pool_gradient(const Tensor &gradient, const Tensor &input, const Tensor &indices, const Shape &kernel,
                         const Window &window) {
  constexpr const char *name = "max_pool_gradient";
  const MaxPooling pooling(name, input, kernel, window);
  requireAlike(name, gradient, input);
  requireSameDevice(name, gradient, indices);
  require<DTypeError>(indices.dtype() == DType::Int64, "{}: the indices {} are not Int64", name, indices);
  const Shape sizes = MaxPooling::sizesWith(input, pooling.window.output);
  require(gradient.sizes() == sizes && indices.sizes() == sizes, "{}: {} and {} do not both have the result's sizes {}",
          name, gradient, indices, sizes);
  require(!isTracked(gradient), "{}: {} requires a gradient, and this operation has none", name, gradient);
  return pooling.run(maxPoolGradientKernel, gradient, pooling.window.input, pooling.inOrder(indices));
}

Tensor avg_pool(const Tensor &input, const Shape &kernel, const Window &window, bool count_include_pad) {
  const DenseWindow geometry = poolingWindow("avg_pool", input, kernel, window);
  Shape dims(geometry.rank());
  std::iota(dims.begin(), dims.end(), -geometry.rank());
  auto sums = [&](const Tensor &x) { return geometry.windows(pad(x, geometry.margins())).sum(dims); };
  const Tensor wide = input.to(accumulatorType(input.dtype()));
  return (sums(wide) / (count_include_pad ? Operand(geometry.taps()) : sums(wide.new_ones(geometry.input))))
      .to(input.dtype());
}

Tensor adaptive_avg_pool(const Tensor &input, const Shape &sizes) {
  const DenseWindow geometry = poolingWindow("adaptive_avg_pool", input, Shape(sizes.size(), 1), {});
  require(std::ranges::min(sizes) > 0, "adaptive_avg_pool: the sizes {} for {} are not all positive", sizes, input);
  Tensor result = input.to(accumulatorType(input.dtype()));
  for (int64_t dim = input.dim() - geometry.rank(); int64_t size : sizes) result = adaptiveMeans(result, dim++, size);
  return asFresh(result.to(input.dtype()).contiguous());
}

} // namespace weft::tensor
