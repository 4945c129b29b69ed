#include "tensor/operations/checks.h"

#include <bit>

namespace weft::tensor {

using namespace detail;

namespace {

/// The tensor is (outer, length, inner). LANES work-items share a row, which stays in a cache between their three
/// passes. Each combines all of their parts by itself, which takes one barrier where a tree takes many.
constexpr const char *softmaxKernel = R"(
#define INNER (HAS_INNER ? get_global_size(0) : 1)
#define EACH for (long start = 0, at = first; start < length; start += LANES, at += LANES * INNER) if (EVEN || start + lane < length)
#define SHARE(value, parts, combine) \
  local T parts[LANES]; \
  if (LANES > 1) { \
    parts[lane] = value; \
    barrier(CLK_LOCAL_MEM_FENCE); \
    value = parts[0]; \
    for (int other = 1; other < LANES; other++) value = combine(value, parts[other]); \
  }
#define LARGER(a, b) (a > b ? a : b)
#define SUM(a, b) (a + b)

kernel void run(global const T *x, global T *y, long length) {
  int lane = LANES > 1 ? get_local_id(0) : 0;
  long first = get_global_id(1) * length * INNER + get_global_id(0);
  T greatest = -INFINITY, sum = 0;
  EACH greatest = LARGER(x[at], greatest);
  SHARE(greatest, maxima, LARGER)
  EACH sum += y[at] = exp(x[at] - greatest);
  SHARE(sum, sums, SUM)
  T factor = LOGARITHM ? log(sum) : 1 / sum;
  EACH y[at] = LOGARITHM ? x[at] - greatest - factor : y[at] * factor;
})";

/// PyTorch's default `ignore_index`, the usual label of padding.
constexpr int64_t ignoredClass = -100;

Tensor normalized(const char *name, const Tensor &x, int64_t dim, bool isLogarithm) {
  requireDefined(name, x);
  require(is_floating_point(x.dtype()), "{}: {} is not floating-point", name, x);
  Shape sizes = x.dim() ? x.sizes() : Shape{1};
  auto axis = sizes.begin() + wrapDim(dim, x.dim(), name);
  size_t length = *axis, outer = countOf({sizes.begin(), axis}), inner = countOf({axis + 1, sizes.end()});
  DeviceState &device = x.device().state();
  size_t lanes =
      inner > 1 || length < 32 ? 1 : std::min<size_t>(length < 256 ? 16 : 64, std::bit_floor(device.maxGroupSize));
  EngineLock lock(engineMutex());
  Tensor source = packed(x.detach().to(accumulatorType(x.dtype()))), result = source.new_empty(x.sizes());
  Launch launch{.global = {inner * lanes, outer, 1}};
  if (lanes > 1) launch.local = {lanes, 1, 1};
  for (const Tensor &tensor : {source, result}) launch.add(blockOf(tensor));
  launch.addValue<cl_long>(length);
  runKernel(x.device(),
            {softmaxKernel,
             source.dtype(),
             {{"LANES", {static_cast<int64_t>(lanes)}},
              {"EVEN", {length % lanes == 0}},
              {"LOGARITHM", {isLogarithm}},
              {"HAS_INNER", {inner != 1}}}},
            std::move(launch));
  return result.to(x.dtype());
}

} // namespace

Tensor softmax(const Tensor &x, int64_t dim) {
  Tensor result = normalized("softmax", x, dim, false);
  return record(result,
                {{x, [dim, y = Saved(result)](const Tensor &g) { return *y * (g - (g * *y).sum({dim}, true)); }}});
}

Tensor log_softmax(const Tensor &x, int64_t dim) {
  Tensor result = normalized("log_softmax", x, dim, true);
  return record(result, {{x, [dim, y = Saved(result)](const Tensor &g) { return g - exp(*y) * g.sum({dim}, true); }}});
}

Tensor cross_entropy(const Tensor &logits, const Tensor &classes) {
  requireSameDevice("cross_entropy", logits, classes);
  require(logits.dim() == 2 && classes.sizes() == Shape{logits.size(0)} && classes.dtype() < DType::Float16,
          "cross_entropy: {} is not a matrix with an integer of {} for each row", logits, classes);
  DType dtype = logits.dtype(), wide = DType::Int64;
  const int64_t count = logits.size(1);
  Tensor logs = normalized("cross_entropy", logits, 1, true), column = classes.unsqueeze(1),
         all = positions({count}, logits.device());
  refuseAny(apply("cross_entropy", "x != y && (x < 0 || x >= z)", DType::Bool,
                  {{classes, wide}, {ignoredClass, wide}, {count, wide}}),
            classes, fmt::format("cross_entropy: the class {{0}} of row {{1}} is not among the {} classes", count),
            Verdict::Later);
  // A bad class also gives NaN, so that no later read takes the loss for a real one.
  const std::string term = fmt::format("y == {} ? 0 : y < 0 || y >= w ? NAN : y == z ? -x : 0", ignoredClass);
  Tensor total =
      apply("cross_entropy", term, accumulatorType(dtype), {{logs, dtype}, {column, wide}, {all, wide}, {count, wide}})
          .sum();
  Tensor rows = ne(classes.to(wide), ignoredClass).sum();
  auto derivative = [all, rows, y = Saved(logs), chosen = Saved(column)](const Tensor &g) {
    return where(eq(chosen->to(DType::Int64), ignoredClass), 0, (exp(*y) - eq(all, *chosen)) * g / rows);
  };
  return record((total / rows).to(dtype), {{logits, derivative}});
}

} // namespace weft::tensor
