#include "tensor/cases.h"

namespace weft::tensor::test {
namespace {

template <class Optimizer> Tensor trained(const Tensor &x, const auto &options) {
  Tensor weight = x.detach().clone().requires_grad_();
  Optimizer optimizer({weight}, options);
  for (int step = 0; step < 3; ++step) {
    optimizer.zero_grad();
    sin(weight).sum().backward();
    optimizer.step();
  }
  return weight.detach();
}

Tensor hermitian(const Tensor &x) {
  return gemm(x, x, {.b = Transform::Adjoint, .beta = 1, .c = eye(x.size(-1), {}, x.options())});
}

SparseTensor coo(const Tensor &indices, const Tensor &values) { return sparse_coo_tensor(indices, values, {4, 5}); }
SparseTensor cloud(const Tensor &indices, const Tensor &values) {
  return sparse_coo_tensor(indices, values, {1, 3, 3, 4, 2});
}
Tensor flatIndices(const SparseTensor &csr) { return cat({csr.crow_indices(), csr.col_indices()}); }

} // namespace

// NOLINTBEGIN(bugprone-macro-parentheses)
#define CASE(name, ...) {#name, []([[maybe_unused]] const Tensors &x) { return __VA_ARGS__; }}
#define UNARY(name) CASE(name, name(x[0]))
#define BINARY(name) CASE(name, name(x[0], x[1]))
// NOLINTEND(bugprone-macro-parentheses)

const std::map<std::string, Operation> &operations() {
  static const std::map<std::string, Operation> all{
      BINARY(add),
      BINARY(sub),
      BINARY(mul),
      BINARY(div),
      BINARY(eq),
      BINARY(ne),
      BINARY(lt),
      BINARY(le),
      BINARY(gt),
      BINARY(ge),
      UNARY(neg),
      UNARY(reciprocal),
      UNARY(square),
      UNARY(exp),
      UNARY(sin),
      UNARY(cos),
      UNARY(tanh),
      UNARY(sigmoid),
      UNARY(conj),
      UNARY(sqrt),
      UNARY(log),
      UNARY(relu),
      CASE(where, where(gt(x[0], 0), x[0], x[1])),
      CASE(scale, scale(x[0], 2.5, 1)),
      CASE(clamp, clamp(x[0], -0.5, 0.75)),
      CASE(chain, tanh(x[0] * x[1] + x[0]) * 3 - x[1]),
      CASE(map, map(x[0], "x * x * x // cubed", "3 * x * x")),
      CASE(in_place, (x[0] * 1).mul_(x[1]).add_(x[0]).sigmoid_().clone().sub_(x[1]).div_(3).exp_()),

      CASE(sum, x[0].sum({0, 2})),
      CASE(mean, x[0].mean()),
      CASE(prod, x[0].prod({1})),
      CASE(amax, x[0].amax({1})),
      CASE(max, x[0].max(0).values),
      CASE(argmax, x[0].argmax(1)),
      CASE(argmax_of_all, x[0].argmax()),
      CASE(all, x[0].all({0})),
      CASE(any, x[0].any({1}, true)),
      CASE(var, x[0].var({0}, 0, true)),
      CASE(std, x[0].std({1})),
      CASE(softmax, softmax(x[0], 1)),
      CASE(log_softmax, log_softmax(x[0], 0)),
      BINARY(cross_entropy),

      CASE(as_strided, x[0].clone(MemoryFormat::Contiguous).as_strided({3, 3}, {2, 1}, 1)),
      CASE(reshape, x[0].reshape({2, -1}).unsqueeze(1).flatten(1).view_as(x[0].new_empty({2, 6, 1})).squeeze()),
      CASE(permute, x[0].permute({2, 0, 1}).transpose(0, 1)[1].t()),
      CASE(expand, x[0].expand({2, -1, 4})),
      CASE(narrow, x[0].narrow(1, -3, 2).select(0, -1)),
      CASE(diagonal, x[0].diagonal(-1, 2, 0)),
      CASE(unfold, x[0].unfold(1, 3, 2)),
      CASE(split, cat({x[0].chunk(2, 1)[1], x[0].split(2, 1)[0], x[0].split({4, 1}, 1)[1]}, 1)),
      CASE(index_basic, x[0].index({1, Ellipsis{}, None{}, Slice{1, {}, 2}})),
      CASE(index_tensors, x[0].index({x[1], Slice{}, x[2]})),
      CASE(index_mask, x[0].index({Slice{}, x[1]})),
      CASE(tile, x[0].tile({2, 1, 2})),
      CASE(to, (x[0] * 50).to(DType::Int16).to(DType::UInt8).to(DType::Complex64)),

      BINARY(dot),
      BINARY(matmul),
      BINARY(solve),
      UNARY(inv),
      CASE(gemm, gemm(x[0], x[1], {Transform::Adjoint, Transform::Conjugate, 2, -0.5, x[2]})),
      CASE(gemv, gemv(x[0], x[1], {Transform::Transpose})),
      CASE(cholesky, cholesky(hermitian(x[0]))),
      CASE(triangular_solve, triangular_solve(x[0], x[1], false, true)),
      CASE(unitriangular_solve, triangular_solve(x[0], x[1], true, false, true)),
      CASE(conv1d, conv(x[0], x[1], {}, {{2}, {1}, {2}})),
      CASE(conv2d, conv2d(x[0], x[1], x[2], {.padding = {1}})),
      CASE(conv3d, conv(x[0], x[1], {}, {{1, 2, 1}}, 2)),
      CASE(max_pool, max_pool(x[0], {2, 3}, {{1, 2}, {1}, {2, 1}})),

      CASE(eye, eye(2, 3)),
      CASE(arange_of_integers, arange(7, -3, -4)),
      CASE(arange_of_reals, arange(1, 2.05, 0.25)),
      CASE(linspace, linspace(-1, 2, 7)),
      CASE(full, cat({full({2}, 7), zeros({1}), ones_like(empty({2}))})),
      CASE(sgd, trained<Sgd>(x[0], SgdOptions{0.1, 0.9, 0.01})),
      CASE(adam, trained<Adam>(x[0], AdamOptions{.lr = 0.1, .weight_decay = 0.01})),

      UNARY(abs),
      UNARY(rsqrt),
      UNARY(erf),
      BINARY(pow),
      BINARY(maximum),
      BINARY(minimum),
      CASE(cube, x[0].pow(3)),
      CASE(logical, logical_xor(logical_and(x[0], x[1]), logical_or(logical_not(x[0]), x[1]))),
      CASE(amin, x[0].amin(1)),
      CASE(min, x[0].min(0).values),
      CASE(argmin, x[0].argmin(1)),
      CASE(stack, stack({x[0].tril(1), x[0].triu(-1)}, -2)),
      CASE(masked_fill, x[0].masked_fill(x[1], 2.5)),
      CASE(gather, x[0].gather(-1, x[1])),
      BINARY(embedding),
      UNARY(gelu),
      CASE(gelu_tanh, gelu(x[0], "tanh")),
      UNARY(silu),
      CASE(layer_norm, layer_norm(x[0], x[1].sizes(), x[1], x[2])),
      CASE(rms_norm, rms_norm(x[0], x[1].sizes(), x[1])),
      CASE(group_norm, group_norm(x[0], 2, x[1], x[2])),
      CASE(batch_norm, batch_norm(x[0], {}, {}, x[1], x[2], true)),
      CASE(linear, linear(x[0], x[1], x[2])),
      CASE(depthwise, conv2d(x[0], x[1], {}, {{2}, {1}}, 3)),
      CASE(conv_transpose, conv_transpose(x[0], x[1], x[2], {{2, 1}, {1}}, {1, 0}, 2)),
      CASE(avg_pool, avg_pool(x[0], {3, 2}, {{2}, {1}}, false)),
      CASE(adaptive_avg_pool, adaptive_avg_pool(x[0], {3, 2})),
      CASE(max_pool_indices, max_pool_with_indices(x[0], {3, 3}, {{2}, {1}}).indices),
      CASE(pad, pad(pad(pad(pad(x[0], {1, -1, 0, 2}, "constant", 3), {2, 1}, "reflect"), {0, 3}, "replicate"), {1, 2},
                    "circular")),
      CASE(nearest, interpolate(x[0], {5, 3})),
      CASE(bilinear, interpolate(interpolate(x[0], {5, 3}, "linear"), {2, 4}, "linear", true)),
      CASE(sort, sort(x[0], 0).values),
      CASE(sort_indices, sort(x[0], 1, true).indices),
      CASE(topk, topk(x[0], 2).values),
      CASE(cumsum, cumsum(x[0], 0)),
      CASE(scatter, scatter(x[0], 1, x[1], x[2], true)),
      CASE(index_select, index_select(flip(x[0], {0, 2}), 1, x[1])),
      CASE(attention, scaled_dot_product_attention(x[0], x[1], x[2], {x[3]})),
      CASE(causal_attention, scaled_dot_product_attention(x[0], x[1], x[2], {.is_causal = true, .scale = 0.3})),
      CASE(weighted_loss, cross_entropy(x[0], x[1], {tensor({0.5, 1.0, 2.0}), 1, "mean", 0.2})),
      CASE(each_loss, cross_entropy(x[0], x[1], {.reduction = "none"})),
      CASE(adamw, trained<AdamW>(x[0], AdamOptions{.lr = 0.1, .weight_decay = 0.3})),

      CASE(coalesce, coo(x[0], x[1]).coalesce().values()),
      CASE(csr_indices, flatIndices(coo(x[0], x[1]).to_sparse_csr())),
      CASE(csr_to_dense, sparse_csr_tensor(x[0], x[1], x[2], {2, 4, 5}).to_dense()),
      CASE(sparse_add, (coo(x[0], x[1]) + coo(x[2], x[3])).to_dense()),
      CASE(sparse_sub, (coo(x[0], x[1]) - coo(x[2], x[3])).to_dense()),
      CASE(sparse_mul, (coo(x[0], x[1]) * coo(x[2], x[3])).to_dense()),
      CASE(sparse_div, (coo(x[0], x[1]) / x[2]).to_dense()),
      CASE(sparse_relu, relu(coo(x[0], x[1])).to_dense()),
      CASE(sparse_matmul, matmul(coo(x[0], x[1]), x[2])),
      CASE(sparse_conv3d, sparse_conv3d(cloud(x[0], x[1]), x[2], {}, {{2}, {1}}).to_dense()),
      CASE(submanifold_conv3d, submanifold_conv3d(cloud(x[0], x[1]), x[2]).values())};
  return all;
}

} // namespace weft::tensor::test
