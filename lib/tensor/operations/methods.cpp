// Functions that PyTorch also has as methods.
#include "tensor/state.h"

namespace weft::tensor {

Tensor Tensor::operator[](const Tensor &indices) const { return index({indices}); }
Tensor Tensor::abs() const { return tensor::abs(*this); }
Tensor Tensor::neg() const { return tensor::neg(*this); }
Tensor Tensor::square() const { return tensor::square(*this); }
Tensor Tensor::sqrt() const { return tensor::sqrt(*this); }
Tensor Tensor::rsqrt() const { return tensor::rsqrt(*this); }
Tensor Tensor::exp() const { return tensor::exp(*this); }
Tensor Tensor::log() const { return tensor::log(*this); }
Tensor Tensor::sin() const { return tensor::sin(*this); }
Tensor Tensor::cos() const { return tensor::cos(*this); }
Tensor Tensor::tanh() const { return tensor::tanh(*this); }
Tensor Tensor::erf() const { return tensor::erf(*this); }
Tensor Tensor::sigmoid() const { return tensor::sigmoid(*this); }
Tensor Tensor::relu() const { return tensor::relu(*this); }
Tensor Tensor::pow(const Operand &exponent) const { return tensor::pow(*this, exponent); }
Tensor Tensor::clamp(std::optional<Scalar> min, std::optional<Scalar> max) const {
  return tensor::clamp(*this, min, max);
}
Tensor Tensor::softmax(int64_t dim) const { return tensor::softmax(*this, dim); }
Tensor Tensor::log_softmax(int64_t dim) const { return tensor::log_softmax(*this, dim); }
Tensor Tensor::matmul(const Tensor &other) const { return tensor::matmul(*this, other); }
Tensor Tensor::masked_fill(const Tensor &mask, Scalar value) const { return tensor::masked_fill(*this, mask, value); }
Tensor Tensor::gather(int64_t dim, const Tensor &index) const { return tensor::gather(*this, dim, index); }
Tensor Tensor::tril(int64_t diagonal) const { return tensor::tril(*this, diagonal); }
Tensor Tensor::triu(int64_t diagonal) const { return tensor::triu(*this, diagonal); }

} // namespace weft::tensor
