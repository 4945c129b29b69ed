// A work-group takes one matrix, so these suit batches and matrices of up to some hundred rows.
#include "tensor/operations/checks.h"

namespace weft::tensor {

using namespace detail;

namespace {

/// Turns [A | B] into [U | B'], by Gaussian elimination with partial pivoting. Work-items share the columns.
constexpr const char *eliminate = R"(
kernel void eliminate(global T *all, global int *faults, int n, int width) {
  global T *m = all + get_group_id(1) * n * width;
  int id = get_local_id(0), step = get_local_size(0), fault = -1;
  for (long k = 0; k < n; k++) {
    long pivot = k;
    for (long row = k + 1; row < n; row++)
      if (MAGNITUDE(m[row * width + k]) > MAGNITUDE(m[pivot * width + k])) pivot = row;
    barrier(CLK_GLOBAL_MEM_FENCE);
    for (int column = k + id; column < width; column += step) {
      T upper = m[pivot * width + column];
      m[pivot * width + column] = m[k * width + column];
      m[k * width + column] = upper;
    }
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (fault < 0 && MAGNITUDE(m[k * width + k]) == 0) fault = k;
    for (long row = k + 1; row < n; row++) {
      T factor = DIV(m[row * width + k], m[k * width + k]);
      for (int column = k + 1 + id; column < width; column += step) m[row * width + column] -= MUL(factor, m[k * width + column]);
    }
    barrier(CLK_GLOBAL_MEM_FENCE);
  }
  if (id == 0) faults[get_group_id(1)] = fault;
})";

/// Makes the upper triangle of A into U, where U^H U = A.
constexpr const char *factorize = R"(
kernel void cholesky(global T *all, global int *faults, int n, int width) {
  global T *m = all + get_group_id(1) * n * width;
  int id = get_local_id(0), step = get_local_size(0), fault = -1;
  for (long k = 0; k < n; k++) {
    T diagonal = m[k * n + k];
    if (fault < 0 && !(REAL(diagonal) > 0)) fault = k;
    barrier(CLK_GLOBAL_MEM_FENCE);
    for (int column = k + id; column < n; column += step)
      m[k * n + column] = (column == k ? ONE * REAL(diagonal) : m[k * n + column]) / sqrt(REAL(diagonal));
    barrier(CLK_GLOBAL_MEM_FENCE);
    for (long row = k + 1; row < n; row++)
      for (int column = row + id; column < n; column += step) m[row * n + column] -= MUL(CONJ(m[k * n + row]), m[k * n + column]);
    barrier(CLK_GLOBAL_MEM_FENCE);
  }
  if (id == 0) faults[get_group_id(1)] = fault;
})";

/// Makes B into the solution. Each work-item takes a column.
constexpr const char *substitute = R"(
kernel void triangular_solve(global const T *a, global T *b, int n, int upper, int unit) {
  size_t width = get_global_size(0);
  a += get_global_id(1) * n * n;
  b += get_global_id(1) * n * width + get_global_id(0);
  for (int turn = 0; turn < n; turn++) {
    long row = upper ? n - 1 - turn : turn, first = upper ? row + 1 : 0;
    T rest = b[row * width];
    for (long known = first; known < first + turn; known++) rest -= MUL(a[row * n + known], b[known * width]);
    b[row * width] = unit ? rest : DIV(rest, a[row * n + row]);
  }
})";

Tensor adjoint(const Tensor &x) { return conj(x.transpose(-1, -2)); }

/// The elements from the given diagonal upwards or downwards, and zeros.
Tensor triangle(const Tensor &x, bool upper, int64_t diagonal = 0) {
  Tensor above = positions({x.size(-1)}, x.device()) - positions({x.size(-2), 1}, x.device());
  return where(upper ? ge(above, diagonal) : le(above, -diagonal), x, 0);
}

void requireSquare(const char *name, const Tensor &a) {
  requireDefined(name, a);
  require(a.dim() >= 2 && a.size(-1) == a.size(-2) && a.dtype() >= DType::Float32,
          "{}: {} is not a square matrix of 32- or 64-bit reals, or complex", name, a);
}

/// Both without history, and with the same batch.
std::pair<Tensor, Tensor> system(const char *name, const Tensor &a, const Tensor &b) {
  requireSquare(name, a);
  requireAlike(name, a, b);
  auto column = [](Shape sizes) { return sizes.back() = 1, sizes; };
  std::optional<Shape> sizes =
      b.dim() >= 2 && b.size(-2) == a.size(-2) ? broadcast(column(a.sizes()), column(b.sizes())) : std::nullopt;
  require(sizes.has_value(), "{}: {} and {} do not fit together", name, a, b);
  sizes->back() = -1;
  return {a.detach().expand(*sizes), b.detach().expand(*sizes)};
}

size_t batchCount(const Tensor &x) { return countOf({x.sizes().begin(), x.sizes().end() - 2}); }

/// Runs one of the first two kernels on a fresh tensor. Each gives the first bad row of each matrix, or -1.
Tensor decomposed(const char *name, const Tensor &given, const char *kernel, Tensor work, const char *defect) {
  Tensor faults = work.new_empty({static_cast<int64_t>(batchCount(work))}, {DType::Int32});
  {
    EngineLock lock(engineMutex());
    size_t width = std::min<size_t>(64, work.device().state().maxGroupSize);
    Launch launch{.global = {width, batchCount(work), 1}, .local = {width, 1, 1}};
    for (const Tensor &tensor : {work, faults}) launch.add(blockOf(tensor));
    for (int64_t dim : {-2, -1}) launch.addValue<cl_int>(work.size(dim));
    runKernel(work.device(), {kernel, work.dtype()}, std::move(launch));
  }
  refuseAny(ge(faults, 0), faults,
            {fmt::format("{}: matrix {{1}} of {} is {}, as its row {{0}} shows", name, given, defect)}, Verdict::Now);
  return work;
}

Tensor substituted(const Tensor &a, const Tensor &b, bool upper, bool isUnit) {
  EngineLock lock(engineMutex());
  Tensor matrix = packed(a), x = b.clone(MemoryFormat::Contiguous);
  Launch launch{.global = {static_cast<size_t>(b.size(-1)), batchCount(b), 1}};
  for (const Tensor &tensor : {matrix, x}) launch.add(blockOf(tensor));
  for (cl_int value : std::array<cl_int, 3>{static_cast<cl_int>(a.size(-1)), upper, isUnit}) launch.addValue(value);
  runKernel(a.device(), {substitute, a.dtype()}, std::move(launch));
  return x;
}

Tensor solved(const char *name, const Tensor &a, const Tensor &b) {
  auto [left, right] = system(name, a, b);
  Tensor both = decomposed(name, a, eliminate, cat({left, right}, -1), "singular");
  Tensor result = substituted(both.slice(-1, 0, a.size(-1)), both.slice(-1, a.size(-1), {}), true, false);
  auto back = [name, matrix = Saved(a)](const Tensor &g) { return solved(name, adjoint(*matrix), g); };
  return record(result,
                {{a, [back, x = Saved(result)](const Tensor &g) { return -matmul(back(g), adjoint(*x)); }}, {b, back}});
}

} // namespace

Tensor solve(const Tensor &a, const Tensor &b) {
  requireSquare("solve", a);
  requireDefined("solve", b);
  bool isVector = b.dim() == 1 || b.sizes() == Shape(a.sizes().begin(), a.sizes().end() - 1);
  return isVector ? asFresh(solved("solve", a, b.unsqueeze(-1)).squeeze(-1)) : solved("solve", a, b);
}

Tensor inv(const Tensor &a) {
  requireSquare("inv", a);
  Tensor result = solved("inv", a.detach(), eye(a.size(-1), {}, a.options()));
  return record(result,
                {{a, [x = Saved(result)](const Tensor &g) { return -matmul(adjoint(*x), matmul(g, adjoint(*x))); }}});
}

Tensor triangular_solve(const Tensor &b, const Tensor &a, bool upper, bool transpose, bool unitriangular) {
  auto [left, right] = system("triangular_solve", a, b);
  if (transpose) return triangular_solve(b, a.transpose(-1, -2), !upper, false, unitriangular);
  Tensor result = substituted(left, right, upper, unitriangular);
  auto back = [=, matrix = Saved(a)](const Tensor &g) {
    return triangular_solve(g, adjoint(*matrix), !upper, false, unitriangular);
  };
  return record(result,
                {{a, [=, x = Saved(result)](
                         const Tensor &g) { return triangle(-matmul(back(g), adjoint(*x)), upper, unitriangular); }},
                 {b, back}});
}

Tensor cholesky(const Tensor &a, bool upper) {
  requireSquare("cholesky", a);
  if (!upper) return asFresh(adjoint(cholesky(adjoint(a), true)));
  Tensor result = triangle(
      decomposed("cholesky", a, factorize, a.detach().clone(MemoryFormat::Contiguous), "not positive definite"), true);
  // The gradient is U^-1 S U^-H, where S is the Hermitian matrix with half the upper triangle of g U^H.
  return record(result, {{a, [u = Saved(result)](const Tensor &g) {
                            Tensor product = matmul(g, adjoint(*u)),
                                   half = triangle(product, true) + triangle(product, true, 1);
                            return triangular_solve(adjoint(triangular_solve((half + adjoint(half)) / 4, *u)), *u);
                          }}});
}

} // namespace weft::tensor
