// Gathering elements by their positions, and its gradient.
#include "tensor/state.h"

namespace weft::tensor::detail {
namespace {

constexpr std::string_view takeKernel = R"(
kernel void take(global const {0} *from, global const B *positions, global {0} *to) {{
  to[get_global_id(0)] = from[positions[get_global_id(0)]];
}})";

/// A complex number is two reals.
constexpr std::string_view scatterKernel = R"(
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
kernel void scatter_sums(global const {0} *values, global const B *positions, volatile global {1} *sums) {{
  size_t id = get_global_id(0);
  sums += positions[id / {3}] * {3} + id % {3};
  {1} seen;
  do seen = *sums;
  while ({2}(sums, seen, as_{1}(as_{0}(seen) + values[id])) != seen);
}})";

} // namespace

Tensor take(const Tensor &tensor, const Tensor &positions) {
  Tensor result = tensor.new_empty(positions.sizes());
  runWritten({fmt::format(takeKernel, bitsType(tensor.dtype()))}, {positions.numel()}, {tensor, positions, result});
  return record(result, {{tensor, [sizes = tensor.sizes(), from = Saved(positions)](const Tensor &g) {
                            return scatterSums(g, *from, countOf(sizes)).view(sizes);
                          }}});
}

Tensor scatterSums(const Tensor &values, const Tensor &positions, int64_t count) {
  DType dtype = accumulatorType(values.dtype()), real = realType(dtype);
  bool isWide = real == DType::Float64;
  int64_t parts = is_complex(dtype) ? 2 : 1;
  Tensor sums = values.new_zeros({count}, {dtype});
  runWritten({fmt::format(scatterKernel, computeType(real), isWide ? "ulong" : "uint",
                          isWide ? "atom_cmpxchg" : "atomic_cmpxchg", parts)},
             {values.numel() * parts}, {values.to(dtype), positions, sums});
  return sums.to(values.dtype());
}

} // namespace weft::tensor::detail
