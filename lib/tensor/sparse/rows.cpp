#include "tensor/sparse/rows.h"

#include "tensor/operations/blocked_sum.h"
#include "tensor/operations/primitives.h"

namespace weft::tensor::detail {
namespace {

/// Neighbouring work-items take the elements of a row, or neighbouring rows if each is one element.
constexpr std::string_view rowMacros = R"(
#define WIDTH (NARROW ? 1 : get_global_size(0))
#define COLUMN (NARROW ? 0 : get_global_id(0))
#define ROW get_global_id(!NARROW)
#define AT(row) ((long)(row) * WIDTH + COLUMN)
)";

constexpr std::string_view selectKernel = R"(
kernel void select_rows(global const A *x, global const B *positions, global A *rows) {
  rows[AT(ROW)] = positions[ROW] < 0 ? (A)0 : x[AT(positions[ROW])];
})";

constexpr std::string_view placeKernel = R"(
kernel void place_rows(global const A *x, global const B *positions, global A *rows) {
  if (positions[ROW] >= 0) rows[AT(positions[ROW])] = x[AT(ROW)];
})";

constexpr std::string_view sumKernel = R"(
kernel void sum_rows(global const A *starts, global const B *positions, global const T *x, global T *sums WEIGHTS) {
  T sum = 0;
  const A first = starts[ROW], end = starts[ROW + 1];
  SUM(sum, j, first, end, WEIGHED(x[AT(positions[j])]))
  sums[AT(ROW)] = sum;
})";

constexpr std::string_view unweighed = "#define WEIGHTS\n#define WEIGHED(value) value\n";
constexpr std::string_view weighed =
    "#define WEIGHTS , global const T *weights\n#define WEIGHED(value) MUL(weights[j], value)\n";

constexpr std::string_view productsKernel = R"(
kernel void sparse_matmul(global const A *owners, global const B *positions, global const T *g, global const T *x, long width,
                global T *products) {
  size_t j = get_global_id(0);
  T sum = 0;
  SUM(sum, at, 0, width, MUL(g[owners[j] * width + at], CONJ(x[positions[j] * width + at])))
  products[j] = sum;
})";

constexpr std::string_view ownersKernel = R"(
kernel void row_owners(global const A *starts, global long *owners) {
  for (A j = starts[get_global_id(0)], end = starts[get_global_id(0) + 1]; j < end; j++) owners[j] = get_global_id(0);
})";

int64_t widthOf(const Tensor &x) { return countOf(withRows(x, 1)); }

void runOnRows(std::string_view kernel, int64_t rows, int64_t width, const std::vector<Operand> &arguments,
               std::optional<DType> dtype = {}) {
  runWritten({std::string(rowMacros).append(kernel), dtype, {{"NARROW", {width == 1}}}},
             width == 1 ? Shape{rows} : Shape{width, rows}, arguments);
}

/// Kernels cannot copy a `half` as such.
Tensor asBits(const Tensor &x) {
  View view = viewOf(packed(x));
  EngineLock lock(engineMutex());
  view.storage->materialize();
  if (view.dtype == DType::Float16) view.dtype = DType::UInt16;
  return wrap(view);
}

/// For each of `count` rows, the places in the list that name it.
RowSums usesOf(const Tensor &list, int64_t count) {
  Sorted sorted = sortKeys(list.to(DType::Int64) + 1, count + 1);
  return {keyStarts(sorted.keys, count + 1, DType::Int32).slice(0, 1, {}), sorted.order};
}

} // namespace

Shape withRows(const Tensor &x, int64_t count) {
  Shape sizes = x.sizes();
  sizes[0] = count;
  return sizes;
}

Tensor selectRows(const Tensor &x, const Tensor &positions) {
  Tensor rows = x.new_empty(withRows(x, positions.numel()));
  runOnRows(selectKernel, positions.numel(), widthOf(x), {asBits(x), positions, asBits(rows)});
  return record(
      rows, {{x, [positions, count = x.size(0)](const Tensor &g) { return sumRows(usesOf(positions, count), g); }}});
}

Tensor placeRows(const Tensor &x, const Tensor &positions, int64_t count, Scalar fill) {
  Tensor rows = x.new_full(withRows(x, count), fill);
  runOnRows(placeKernel, positions.numel(), widthOf(x), {asBits(x), positions, asBits(rows)});
  return record(rows, {{x, [positions](const Tensor &g) { return selectRows(g, positions); }}});
}

Tensor sumRows(const RowSums &sums, const Tensor &x) {
  const DType wide = accumulatorType(x.dtype());
  const int64_t width = widthOf(x), terms = sums.positions.numel(), count = x.size(0);
  const bool hasWeights = sums.weights.defined();
  Tensor result = x.new_empty(withRows(x, sums.starts.numel() - 1), {wide});
  std::vector<Operand> arguments{sums.starts, sums.positions, x.detach().to(wide), result};
  if (hasWeights) arguments.emplace_back(sums.weights.detach().to(wide));
  runOnRows(withBlockedSums(hasWeights ? weighed : unweighed).append(sumKernel), result.size(0), width, arguments,
            wide);

  Tensor starts = sums.starts, positions = sums.positions;
  std::optional<Saved> weights;
  if (hasWeights) weights = sums.weights;
  auto byRows = [=](const Tensor &g) {
    RowSums uses = usesOf(positions, count);
    return sumRows({uses.starts, selectRows(ownersOf(starts, terms), uses.positions),
                    weights ? conj(selectRows(**weights, uses.positions)) : Tensor()},
                   g);
  };
  auto byWeights = [=, rows = Saved(x)](const Tensor &g) {
    Tensor products = g.new_empty({terms}, {wide});
    runWritten({withBlockedSums(productsKernel), wide}, {terms},
               {ownersOf(starts, terms), positions, g.to(wide), rows->to(wide), width, products});
    return products;
  };
  return record(result.to(x.dtype()), {{x, byRows}, {sums.weights, byWeights}});
}

Tensor ownersOf(const Tensor &starts, int64_t count) {
  Tensor owners = starts.new_empty({count}, {DType::Int64});
  runWritten({std::string(ownersKernel)}, {starts.numel() - 1}, {starts, owners});
  return owners;
}

} // namespace weft::tensor::detail
