#include "tensor/operations/primitives.h"
#include "tensor/sparse/pattern.h"
#include "tensor/sparse/rows.h"

namespace weft::tensor {

using namespace detail;

namespace {

using Binary = Tensor (*)(const Operand &, const Operand &);

// Before the sparse functions of these names are declared.
constexpr Binary denseAdd = add, denseSub = sub, denseMul = mul, denseDiv = div;

/// Both coalesced.
std::pair<SparseTensor, SparseTensor> operands(const char *name, const SparseTensor &a, const SparseTensor &b) {
  require(a.sizes() == b.sizes() && a.sparse_dim() == b.sparse_dim() && a.device() == b.device(),
          "{}: {} and {} differ in their sizes, their sparse dimensions or their device", name, a, b);
  SparseTensor first = a.coalesce();
  return {first, b.coalesce()};
}

/// The values at those keys, or zeros.
Tensor valuesAt(const SparseTensor &x, const Tensor &keys) {
  return selectRows(x.values(), findKeys(x.pattern()->keys(), keys));
}

SparseTensor combineAt(const Tensor &keys, Binary operation, const SparseTensor &a, const SparseTensor &b) {
  return {patternOf(keys, a.pattern()->sizes, a.format(), a.index_dtype()),
          operation(valuesAt(a, keys), valuesAt(b, keys))};
}

SparseTensor onUnion(const char *name, Binary operation, const SparseTensor &first, const SparseTensor &second) {
  auto [a, b] = operands(name, first, second);
  if (a.pattern() == b.pattern()) return a.with_values(operation(a.values(), b.values()));
  Tensor both = cat({a.pattern()->keys(), b.pattern()->keys()});
  return combineAt(distinctKeys(both, countOf(a.pattern()->sizes)), operation, a, b);
}

SparseTensor withDense(const char *name, Binary operation, const SparseTensor &sparse, const Operand &b) {
  requireDefined(name, b);
  SparseTensor a = sparse.coalesce();
  const auto *dense = std::get_if<Tensor>(&b.value);
  if (!dense || dense->dim() == 0) return a.with_values(operation(a.values(), b));
  require(dense->sizes() == a.sizes() && dense->device() == a.device(),
          "{}: {} and {} differ in their sizes or their device", name, a, *dense);
  Tensor rows = dense->reshape(withRows(a.values(), countOf(a.pattern()->sizes)));
  return a.with_values(operation(a.values(), selectRows(rows, a.pattern()->keys())));
}

} // namespace

SparseTensor add(const SparseTensor &a, const SparseTensor &b) { return onUnion("add", denseAdd, a, b); }
SparseTensor sub(const SparseTensor &a, const SparseTensor &b) { return onUnion("sub", denseSub, a, b); }
SparseTensor mul(const SparseTensor &a, const Operand &b) { return withDense("mul", denseMul, a, b); }
SparseTensor div(const SparseTensor &a, const Operand &b) { return withDense("div", denseDiv, a, b); }

SparseTensor mul(const SparseTensor &a, const SparseTensor &b) {
  auto [x, y] = operands("mul", a, b);
  if (x.pattern() == y.pattern()) return x.with_values(x.values() * y.values());
  Tensor keys = x.pattern()->keys();
  return combineAt(selectRows(keys, compact(ge(findKeys(y.pattern()->keys(), keys), 0), DType::Int32)), denseMul, x, y);
}

SparseTensor div(const SparseTensor &a, const SparseTensor &b) {
  auto [x, y] = operands("div", a, b);
  return x.with_values(x.values() / valuesAt(y, x.pattern()->keys()));
}

SparseTensor relu(const SparseTensor &x) {
  SparseTensor summed = x.coalesce();
  return summed.with_values(relu(summed.values()));
}

Tensor matmul(const SparseTensor &a, const Tensor &b) {
  requireAlike("matmul", a.values(), b);
  Shape sizes = a.sizes();
  const bool isBatched = b.dim() > 2;
  require(a.sparse_dim() >= 2 && a.dense_dim() == 0, "matmul: {} is not sparse in both its rows and its columns", a);
  require(b.dim() > 0, "matmul: {} has no dimension to multiply {} by", b, a);
  const int64_t depth = b.size(b.dim() == 1 ? 0 : -2);
  require(sizes.back() == depth,
          "matmul: {} and {} do not fit together: the first has rows of {}, and the second {} of {}", a, b,
          sizes.back(), b.dim() == 1 ? "vectors" : "columns", depth);
  require(!isBatched || std::equal(sizes.begin(), sizes.end() - 2, b.sizes().begin(), b.sizes().end() - 2),
          "matmul: {} and {} differ in their batches, which a sparse product does not broadcast", a, b);
  SparseTensor matrix = a.to_sparse_csr();
  RowSums sums{matrix.pattern()->starts, matrix.pattern()->indices, matrix.values()};
  // The matrices of `b` become one, and each batch's columns move to its own part.
  constexpr DType wide = DType::Int64;
  if (isBatched)
    sums.positions = apply("matmul", "x / y * z + w", wide,
                           {{ownersOf(sums.starts, matrix.nnz()), wide},
                            {sizes.end()[-2], wide},
                            {sizes.back(), wide},
                            {sums.positions, wide}});
  sizes.pop_back();
  if (b.dim() > 1) sizes.push_back(b.size(-1));
  return asFresh(sumRows(sums, isBatched ? b.flatten(0, -2) : b).view(sizes));
}

} // namespace weft::tensor
