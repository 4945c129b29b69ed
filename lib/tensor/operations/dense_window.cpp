#include "tensor/operations/dense_window.h"

namespace weft::tensor::detail {
namespace {

/// A pixel is a position in (image, spatial...) of the input, and a tap a position in the window. Both are row-major.
constexpr std::string_view windowFunctions = R"(
#if IS_LARGE
typedef long J;
#else
typedef int J;
#endif
#define EACH_DIM _Pragma("unroll") for (int dim = RANK - 1; dim >= 0; dim--)
#if FIXED_TAPS
#define EACH_TAP(g) UNROLLED(tap, FIXED_TAPS)
#else
#define EACH_TAP(g) for (J tap = 0; tap < (g).taps; tap++)
#endif

typedef struct {
  J size[RANK], stride[RANK], dilation[RANK], padding[RANK], in[RANK], out[RANK], taps;
} Geometry;

/* Where a window starts. */
typedef struct {
  J image, corner[RANK];
} Place;

void fixGeometry(Geometry *g) {
#if FIXED_TAPS
  const J known[] = {FIXED};
  EACH_DIM g->size[dim] = known[dim], g->stride[dim] = known[RANK + dim], g->dilation[dim] = known[2 * RANK + dim];
  g->taps = FIXED_TAPS;
#endif
}

/* Of the window at `x` in a line of the output. The lines are counted through all images. */
Place locate(const Geometry *g, J line, J x) {
  Place place;
  EACH_DIM {
    place.corner[dim] = (dim == RANK - 1 ? x : line % g->out[dim]) * g->stride[dim] - g->padding[dim];
    if (dim < RANK - 1) line /= g->out[dim];
  }
  place.image = line;
  return place;
}

/* Returns false if the tap is in the padding. */
bool findPixel(const Geometry *g, const Place *place, J tap, J *pixel) {
  J step = 1, within = 0;
  bool isInside = true;
  EACH_DIM {
    const J at = place->corner[dim] + tap % g->size[dim] * g->dilation[dim];
    isInside &= at >= 0 & at < g->in[dim];
    within += at * step;
    step *= g->in[dim];
    tap /= g->size[dim];
  }
  *pixel = place->image * step + within;
  return isInside;
}
)";

/// A window up to these limits gets code of its own, with its loop unrolled. All others share theirs.
constexpr int64_t maxFixedTaps = 49, maxFixedStep = 4;

} // namespace

DenseWindow::DenseWindow(const char *name, const Tensor &tensor, const Shape &sizes, const Window &window,
                         const Shape &defaultStride)
    : WindowGeometry(name, tensor, sizes, window, defaultStride),
      input(tensor.sizes().end() - rank(), tensor.sizes().end()), output(placesIn(name, tensor, input)) {}

Shape DenseWindow::margins(int64_t sign) const {
  Shape margins;
  for (int64_t margin : padding) margins.insert(margins.begin(), 2, sign * margin);
  return margins;
}

Tensor DenseWindow::windows(Tensor padded) const {
  for (int64_t dim = 0; dim < rank(); ++dim)
    padded = padded.unfold(-rank(), span(dim), stride[dim]).slice(-1, 0, {}, dilation[dim]);
  return padded;
}

bool DenseWindow::isFixed() const {
  return taps() <= maxFixedTaps && std::max(std::ranges::max(stride), std::ranges::max(dilation)) <= maxFixedStep;
}

void DenseWindow::describe(Recipe &recipe, Launch &launch, int64_t largest) const {
  Shape members;
  for (const Shape *list : {&kernel, &stride, &dilation}) members.insert(members.end(), list->begin(), list->end());
  // Taps in the padding have indices too.
  double spread = 1;
  for (int64_t dim = 0; dim < rank(); ++dim)
    spread *=
        static_cast<double>(input[dim] + 2 * padding[dim]) / static_cast<double>(std::max<int64_t>(input[dim], 1));
  const bool isLarge = static_cast<double>(largest) * spread > 0x1p30;
  recipe.text.insert(0, windowFunctions);
  recipe.macros.insert(recipe.macros.end(), {{"RANK", {rank()}},
                                             {"IS_LARGE", {isLarge}},
                                             {"FIXED_TAPS", {isFixed() ? taps() : 0}},
                                             {"FIXED", isFixed() ? members : Shape()}});
  for (const Shape *list : {&padding, &input, &output}) members.insert(members.end(), list->begin(), list->end());
  members.push_back(taps());
  Launch::Bytes bytes;
  for (const int64_t &member : members) bytes.append(reinterpret_cast<const char *>(&member), isLarge ? 8 : 4);
  launch.arguments.emplace_back(std::move(bytes));
}

bool hasChannelsLast(const Tensor &tensor) {
  return tensor.dim() >= 4 && tensor.strides()[1] == 1 && tensor.strides().back() >= tensor.size(1) &&
         (tensor.size(1) > 1 || tensor.is_contiguous(MemoryFormat::ChannelsLast));
}

} // namespace weft::tensor::detail
