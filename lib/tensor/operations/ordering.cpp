// Sorting, running sums and sampling.
#include "tensor/operations/checks.h"
#include "tensor/operations/primitives.h"

namespace weft::tensor {

using namespace detail;

namespace {

/// The tensor is (outer, length, inner). The sum starts anew every 256 terms, so that it loses few digits.
constexpr std::string_view runningSumsKernel = R"(
kernel void cumsum(global const A *values, global A *sums, long length, long inner) {
  long at = get_global_id(1) * length * inner + get_global_id(0);
  A before = 0;
  for (long start = 0; start < length; start += 256) {
    A part = 0;
    for (long i = start; i < min(start + 256, length); i++, at += inner) sums[at] = before + (part += values[at]);
    before += part;
  }
})";

/// Unsigned integers that are in the order of the values, with NaN last.
Tensor orderedBits(const Tensor &x) {
  const DType dtype = x.dtype();
  const char *code = dtype == DType::Float64    ? "x != x ? ~0UL : x < 0 ? ~as_ulong(x) : as_ulong(x) | 1UL << 63"
                     : is_floating_point(dtype) ? "x != x ? ~0u : x < 0 ? ~as_uint(x) : as_uint(x) | 1u << 31"
                     : dtype == DType::Int64    ? "x ^ 1UL << 63"
                     : dtype >= DType::Int8     ? "x ^ 1u << 31"
                                                : "x";
  return apply("sort", code, DType::UInt64, {{x, dtype}});
}

/// The positions in each row of a matrix, in order. A stable radix sort takes the low bits, the high ones, then the
/// rows.
Tensor orderInRows(const Tensor &matrix, bool isDescending) {
  constexpr DType wide = DType::Int64;
  const Tensor bits = orderedBits(matrix).flatten();
  Tensor order;
  auto refine = [&](const Tensor &keys, int64_t limit) {
    const Tensor step = sortKeys(order.defined() ? take(keys, order) : keys, limit).order;
    order = order.defined() ? take(order, step) : step;
  };
  for (int shift = 0; shift < (element_size(matrix.dtype()) == 8 ? 64 : 32); shift += 32)
    refine(apply("sort", "(uint)(x >> y ^ z)", wide, {{bits, DType::UInt64}, {shift, wide}, {-isDescending, wide}}),
           int64_t{1} << 32);
  if (matrix.size(0) > 1)
    refine(apply("sort", "x / y", wide, {{positions(bits.sizes(), bits.device()), wide}, {matrix.size(1), wide}}),
           matrix.size(0));
  return apply("sort", "x % y", wide, {{order.view(matrix.sizes()), wide}, {matrix.size(1), wide}});
}

ValuesAndIndices firstInOrder(const char *name, const Tensor &x, std::optional<int64_t> count, int64_t dim,
                              bool isDescending) {
  requireDefined(name, x);
  require<DTypeError>(!is_complex(x.dtype()), "{}: {} has no order", name, x);
  const auto axis = static_cast<int64_t>(wrapDim(dim, x.dim(), name));
  const int64_t length = x.dim() ? x.size(axis) : 1, kept = count.value_or(length);
  require(kept >= 0 && kept <= length, "{}: dimension {} of {} does not have {} elements", name, dim, x, kept);
  require(x.numel() <= maxStored, "{}: {} has more than {} elements", name, x, maxStored);
  if (x.dim() == 0) return {x.clone(), x.new_zeros({}, {DType::Int64})};
  const Tensor last = x.detach().transpose(axis, -1);
  const Tensor order = x.numel() ? orderInRows(last.reshape({-1, length}), isDescending).reshape(last.sizes())
                                 : last.new_zeros(last.sizes(), {DType::Int64});
  const Tensor indices = order.narrow(-1, 0, kept).transpose(axis, -1).clone(MemoryFormat::Contiguous);
  return {gather(x, axis, indices), indices};
}

} // namespace

ValuesAndIndices sort(const Tensor &x, int64_t dim, bool descending) {
  return firstInOrder("sort", x, {}, dim, descending);
}
ValuesAndIndices topk(const Tensor &x, int64_t k, int64_t dim, bool largest) {
  return firstInOrder("topk", x, k, dim, largest);
}

Tensor cumsum(const Tensor &x, int64_t dim) {
  requireDefined("cumsum", x);
  const Shape sizes = x.dim() ? x.sizes() : Shape{1};
  const auto axis = sizes.begin() + wrapDim(dim, x.dim(), "cumsum");
  const int64_t inner = countOf({axis + 1, sizes.end()});
  Tensor values = x.detach().to(accumulatorType(x.dtype())), sums = values.new_empty(x.sizes());
  if (x.numel())
    runWritten({std::string(runningSumsKernel)}, {inner, countOf({sizes.begin(), axis})}, {values, sums, *axis, inner});
  if (x.dtype() < DType::Float16) return sums;
  return record(sums.to(x.dtype()), {{x, [dim](const Tensor &g) { return flip(cumsum(flip(g, {dim}), dim), {dim}); }}});
}

/// The category with the greatest weight over an exponential deviate has the right distribution, and so have the next.
Tensor multinomial(const Tensor &weights, int64_t count, bool replacement, Generator *generator) {
  requireDefined("multinomial", weights);
  require<DTypeError>(is_floating_point(weights.dtype()), "multinomial: {} is not floating-point", weights);
  require((weights.dim() == 1 || weights.dim() == 2) && weights.size(-1) > 0 && count > 0 &&
              (replacement || count <= weights.size(-1)),
          "multinomial: {} is not a vector or a matrix from whose rows {} can be drawn", weights, count);
  const DType wide = accumulatorType(weights.dtype());
  const Tensor given = weights.detach().to(wide);
  const Tensor isBad = logical_or(logical_not(logical_and(given >= 0, given < HUGE_VAL)).any(-1),
                                  (given > 0).sum(-1) < (replacement ? 1 : count));
  refuseAny(isBad, isBad,
            {"multinomial: row {1} has a weight that is negative or not finite, or too few that are positive"},
            Verdict::Later);
  Shape sizes = given.sizes();
  if (replacement && count > 1) {
    sizes.back() = count;
    const Tensor sums = cumsum(given, -1), targets = rand(sizes, given.options(), generator) * sums.narrow(-1, -1, 1);
    // The product may round up to the total, which the last categories have not earned if their weight is zero.
    return logical_and(sums.unsqueeze(-2) <= targets.unsqueeze(-1), (sums < sums.narrow(-1, -1, 1)).unsqueeze(-2))
        .sum(-1);
  }
  const Tensor keys = apply("multinomial", "x > 0 ? x / -log1p(-y) : -1", wide,
                            {{given, wide}, {rand(sizes, given.options(), generator), wide}});
  return count == 1 ? keys.argmax(-1, true) : topk(keys, count).indices;
}

} // namespace weft::tensor
