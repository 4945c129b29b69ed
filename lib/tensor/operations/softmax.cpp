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

kernel void softmax(global const T *x, global T *y, long length) {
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

Tensor normalized(const char *name, const Tensor &x, int64_t dim, bool isLogarithm) {
  requireDefined(name, x);
  require<DTypeError>(is_floating_point(x.dtype()), "{}: {} is not floating-point", name, x);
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

Tensor cross_entropy(const Tensor &logits, const Tensor &classes) { return cross_entropy(logits, classes, {}); }

Tensor cross_entropy(const Tensor &logits, const Tensor &classes, const LossOptions &options) {
  constexpr const char *name = "cross_entropy";
  const auto &[weight, ignored, reduction, smoothing] = options;
  requireSameDevice(name, logits, classes);
  require<DTypeError>(is_floating_point(logits.dtype()), "{}: {} is not floating-point", name, logits);
  Shape rows = logits.sizes();
  if (rows.size() >= 2) rows.erase(rows.begin() + 1);
  require(logits.dim() >= 2 && classes.sizes() == rows && classes.dtype() < DType::Float16,
          "{}: {} is not a matrix with an integer of {} for each row", name, logits, classes);
  require(reduction == "mean" || reduction == "sum" || reduction == "none",
          "{}: the reduction is 'mean', 'sum' or 'none', not '{}'", name, reduction);
  require(smoothing >= 0 && smoothing <= 1, "{}: the label smoothing {} is not from 0 to 1", name, smoothing);
  const DType real = accumulatorType(logits.dtype()), wide = DType::Int64;
  const int64_t count = logits.size(1);
  Shape spread(logits.dim() - 1, 1);
  spread.front() = count;
  if (weight.defined()) {
    requireSameDevice(name, logits, weight);
    require(weight.sizes() == Shape{count}, "{}: the weight {} is not a vector of the {} classes", name, weight, count);
  }
  const Tensor column = classes.unsqueeze(1), all = positions(spread, logits.device());
  const Tensor isBad =
      apply(name, "x != y && (x < 0 || x >= z)", DType::Bool, {{classes, wide}, {ignored, wide}, {count, wide}});
  refuseAny(isBad, classes,
            {fmt::format("{}: the class {{0}} of row {{1}} is not among the {} classes", name, count), true},
            Verdict::Later);

  // How much each class of each row counts.
  auto shares = [=, weight = weight.defined() ? Operand(weight.detach().reshape(spread)) : 1,
                 ignored = ignored](const Tensor &chosen, double spreadOut) {
    const Tensor own =
        apply(name, "x == y ? 1 - z + w : w", real,
              {{chosen, wide}, {all, wide}, {spreadOut, real}, {spreadOut / static_cast<double>(count), real}});
    return apply(name, "x == y ? 0 : z * w", real, {{chosen, wide}, {ignored, wide}, {own, real}, {weight, real}});
  };
  const Tensor logs = normalized(name, logits.detach().to(real), 1, true);
  // A bad class also gives NaN, so that no later read takes the loss for a real one.
  Tensor losses = where(
      isBad, NAN, apply(name, "x == 0 ? 0 : -x * y", real, {{shares(column, smoothing), real}, {logs, real}}).sum(1));
  losses =
      record(losses, {{logits, [=, smoothing = smoothing, y = Saved(logs), chosen = Saved(column)](const Tensor &g) {
                         const Tensor total = shares(*chosen, smoothing).sum(1, true);
                         return where(total == 0, 0, (exp(*y) * total - shares(*chosen, smoothing)) * g.unsqueeze(1));
                       }}});
  if (reduction != "none") losses = losses.sum();
  if (reduction == "mean")
    losses = losses / (weight.defined() ? shares(column, 0) : ne(classes.to(wide), ignored)).sum();
  return losses.to(logits.dtype());
}

} // namespace weft::tensor
