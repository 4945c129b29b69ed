#pragma once

#include "weft/tensor.h"

namespace weft::tensor {

// Elementwise. Operands broadcast, and at least one is a tensor.
Tensor add(const Operand &a, const Operand &b);
Tensor sub(const Operand &a, const Operand &b);
Tensor mul(const Operand &a, const Operand &b);
Tensor div(const Operand &a, const Operand &b);
/// Not for complex numbers.
Tensor pow(const Operand &a, const Operand &b);
Tensor maximum(const Operand &a, const Operand &b);
Tensor minimum(const Operand &a, const Operand &b);
Tensor logical_and(const Operand &a, const Operand &b);
Tensor logical_or(const Operand &a, const Operand &b);
Tensor logical_xor(const Operand &a, const Operand &b);
Tensor logical_not(const Tensor &x);
Tensor eq(const Operand &a, const Operand &b);
Tensor ne(const Operand &a, const Operand &b);
Tensor lt(const Operand &a, const Operand &b);
Tensor le(const Operand &a, const Operand &b);
Tensor gt(const Operand &a, const Operand &b);
Tensor ge(const Operand &a, const Operand &b);
Tensor where(const Tensor &condition, const Operand &a, const Operand &b);

/// x * factor + bias
Tensor scale(const Tensor &x, Scalar factor, Scalar bias = 0);
Tensor clamp(const Tensor &x, std::optional<Scalar> min, std::optional<Scalar> max = {});
Tensor abs(const Tensor &x);
Tensor neg(const Tensor &x);
Tensor reciprocal(const Tensor &x);
Tensor square(const Tensor &x);
Tensor sqrt(const Tensor &x);
Tensor rsqrt(const Tensor &x);
Tensor erf(const Tensor &x);
Tensor exp(const Tensor &x);
Tensor log(const Tensor &x);
Tensor sin(const Tensor &x);
Tensor cos(const Tensor &x);
Tensor tanh(const Tensor &x);
Tensor sigmoid(const Tensor &x);
Tensor relu(const Tensor &x);
Tensor conj(const Tensor &x);

/// Evaluates an expression of OpenCL C in `x` for each element. A complex `x` is a `float2` or a `double2`, and a
/// 16-bit real one a `float`. A `derivative` is another such expression; without one a backward pass through it throws.
Tensor map(const Tensor &x, const std::string &expression, const std::string &derivative = "");

/// The same for up to four operands, which broadcast and are named `x`, `y`, `z` and `w`. Each is first converted to
/// `from`, and the result to `to`. It has no derivative.
Tensor map(const std::vector<Operand> &operands, const std::string &expression, DType from, DType to);

inline Tensor operator+(const Operand &a, const Operand &b) { return add(a, b); }
inline Tensor operator-(const Operand &a, const Operand &b) { return sub(a, b); }
inline Tensor operator*(const Operand &a, const Operand &b) { return mul(a, b); }
inline Tensor operator/(const Operand &a, const Operand &b) { return div(a, b); }
inline Tensor operator-(const Tensor &x) { return neg(x); }

template <class A, class B>
concept TensorAndOperand = (std::same_as<A, Tensor> && std::convertible_to<B, Operand>) ||
                           (std::same_as<B, Tensor> && std::convertible_to<A, Operand>);
template <class A, TensorAndOperand<A> B> Tensor operator==(const A &a, const B &b) { return eq(a, b); }
template <class A, TensorAndOperand<A> B> Tensor operator!=(const A &a, const B &b) { return ne(a, b); }
template <class A, TensorAndOperand<A> B> Tensor operator<(const A &a, const B &b) { return lt(a, b); }
template <class A, TensorAndOperand<A> B> Tensor operator<=(const A &a, const B &b) { return le(a, b); }
template <class A, TensorAndOperand<A> B> Tensor operator>(const A &a, const B &b) { return gt(a, b); }
template <class A, TensorAndOperand<A> B> Tensor operator>=(const A &a, const B &b) { return ge(a, b); }

/// The same sizes and elements. It waits for the current stream.
bool equal(const Tensor &a, const Tensor &b);
Tensor softmax(const Tensor &x, int64_t dim);
Tensor log_softmax(const Tensor &x, int64_t dim);

struct LossOptions {
  Tensor weight = {};             ///< For each class.
  int64_t ignore_index = -100;    ///< The class of padding, which does not count.
  std::string reduction = "mean"; ///< Or "sum", or "none".
  double label_smoothing = 0;
};
/// `logits` is (batch, classes, ...), and `classes` has a class index for each of (batch, ...). One that does not exist
/// is thrown by the next read or synchronisation.
Tensor cross_entropy(const Tensor &logits, const Tensor &classes, const LossOptions &options);
Tensor cross_entropy(const Tensor &logits, const Tensor &classes);

/// Equal elements keep their order, and NaN counts as the greatest.
ValuesAndIndices sort(const Tensor &x, int64_t dim = -1, bool descending = false);
ValuesAndIndices topk(const Tensor &x, int64_t k, int64_t dim = -1, bool largest = true);
Tensor cumsum(const Tensor &x, int64_t dim);
/// Draws `count` indices from each row, in proportion to its weights. Null is the device's default generator.
Tensor multinomial(const Tensor &weights, int64_t count, bool replacement = false, Generator *generator = nullptr);

Tensor cat(const std::vector<Tensor> &tensors, int64_t dim = 0);
Tensor stack(const std::vector<Tensor> &tensors, int64_t dim = 0);
Tensor masked_fill(const Tensor &x, const Tensor &mask, Scalar value);
Tensor flip(const Tensor &x, const Shape &dims);
// An index of these two that is out of range is thrown by the next read or synchronisation.
/// The slices along `dim` that the vector `index` names.
Tensor index_select(const Tensor &x, int64_t dim, const Tensor &index);
/// Along `dim`, the elements that `index` names. The result has its sizes.
Tensor gather(const Tensor &x, int64_t dim, const Tensor &index);
/// A copy of `x` in which those elements are `values`. Where an index repeats the last value stays, or all are added.
Tensor scatter(const Tensor &x, int64_t dim, const Tensor &index, const Operand &values, bool accumulate = false);
/// Zeroes what lies above, or below, a diagonal of the last two dimensions.
Tensor tril(const Tensor &x, int64_t diagonal = 0);
Tensor triu(const Tensor &x, int64_t diagonal = 0);

// Linear algebra. Dimensions before the last two are batches, which broadcast.
/// Over the last dimension, with the others as batches. Neither operand is conjugated.
Tensor dot(const Tensor &a, const Tensor &b);
Tensor matmul(const Tensor &a, const Tensor &b);
/// Of two matrices of `Int8` or `UInt8`. The result is `Int32`, where `matmul` would wrap to 8 bits.
Tensor int_mm(const Tensor &a, const Tensor &b);

enum class Transform { None, Transpose, Conjugate, Adjoint };
struct GemmOptions {
  Transform a = Transform::None, b = Transform::None;
  Scalar alpha = 1, beta = 0;
  Tensor c = {}; ///< Not read if beta is zero.
};
/// alpha * a * b + beta * c. As in BLAS, an alpha of zero leaves `a` and `b` unread, even if they hold a NaN.
Tensor gemm(const Tensor &a, const Tensor &b, const GemmOptions &options = {});
/// The same with a batch of vectors for `b`.
Tensor gemv(const Tensor &a, const Tensor &b, const GemmOptions &options = {});

// These three wait for the current stream, to throw if a matrix is singular or not positive definite. In a
// `Graph`, the next read or synchronisation after the replay throws.
Tensor inv(const Tensor &a);
Tensor solve(const Tensor &a, const Tensor &b);
Tensor cholesky(const Tensor &a, bool upper = false);
/// Solves a * x = b from one triangle of `a`.
Tensor triangular_solve(const Tensor &b, const Tensor &a, bool upper = true, bool transpose = false,
                        bool unitriangular = false);

/// Each list has a value for each spatial dimension, or one for all.
struct Window {
  Shape stride = {}; ///< If empty, 1 for a convolution and the kernel's size for pooling.
  Shape padding = {0}, dilation = {1};
};

/// The input is (batch, channels, spatial...) and the weight (outputs, channels / groups, kernel...). If an image or
/// a volume has its channels last, so has the result, and no transposition is needed.
Tensor conv(const Tensor &input, const Tensor &weight, const Tensor &bias = {}, const Window &window = {},
            int64_t groups = 1);
Tensor conv2d(const Tensor &input, const Tensor &weight, const Tensor &bias = {}, const Window &window = {},
              int64_t groups = 1);
/// The adjoint of `conv`. The weight is (channels, outputs / groups, kernel...).
Tensor conv_transpose(const Tensor &input, const Tensor &weight, const Tensor &bias = {}, const Window &window = {},
                      const Shape &output_padding = {0}, int64_t groups = 1);

// Pooling is over as many of the last dimensions as the kernel, or the list of sizes, has.
Tensor max_pool(const Tensor &input, const Shape &kernel, const Window &window = {});
/// An index is a row-major position within those dimensions.
ValuesAndIndices max_pool_with_indices(const Tensor &input, const Shape &kernel, const Window &window = {});
/// The gradient of the input, from that of the result and its indices. Only the input's sizes and layout are read.
Tensor max_pool_gradient(const Tensor &gradient, const Tensor &input, const Tensor &indices, const Shape &kernel,
                         const Window &window = {});
Tensor avg_pool(const Tensor &input, const Shape &kernel, const Window &window = {}, bool count_include_pad = true);
Tensor adaptive_avg_pool(const Tensor &input, const Shape &sizes);

} // namespace weft::tensor
