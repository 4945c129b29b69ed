#include "tensor/state.h"

namespace weft::tensor {

using namespace detail;

namespace {

/// The dimensions that an operation reduces.
class Reduction {
public:
  Reduction(const char *name, const Tensor &x, const Shape &dims, bool keepdim) : name_(name) {
    requireDefined(name, x);
    chosen_.assign(std::max<int64_t>(x.dim(), 1), dims.empty());
    for (int64_t dim : dims) {
      auto flag = chosen_[wrapDim(dim, x.dim(), name)];
      require(!flag, "{}: {} repeats a dimension of {}", name, dims, x);
      flag = true;
    }
    for (size_t dim = 0; int64_t size : x.sizes()) {
      bool isChosen = chosen_[dim++];
      terms *= isChosen ? size : 1;
      if (!isChosen || keepdim) sizes_.push_back(isChosen ? 1 : size);
    }
  }

  /// The result has no history, and all its dimensions.
  Tensor operator()(const Tensor &x, DType dtype, std::string_view combine, Scalar neutral) const {
    return wrap(reduce(viewOf(x), chosen_, dtype, combine, neutral));
  }

  Tensor sum(const Tensor &x) const {
    Tensor result = (*this)(x, accumulatorType(x.dtype()), "x + y", 0);
    return record(result,
                  {{x, [sizes = x.sizes(), dtype = x.dtype()](const Tensor &g) { return g.to(dtype).expand(sizes); }}});
  }

  Tensor prod(const Tensor &x) const {
    DType dtype = accumulatorType(x.dtype());
    return (*this)(x, dtype, is_complex(dtype) ? fmt::format("{}_mul(x, y)", computeType(dtype)) : "x * y", 1);
  }

  Tensor max(const Tensor &x) const {
    require(terms > 0 && !is_complex(x.dtype()), "{}: {} has no greatest element there", name_, x);
    if (is_floating_point(x.dtype()))
      return (*this)(x, accumulatorType(x.dtype()), "x > y || isnan(x) ? x : y", -HUGE_VAL).to(x.dtype());
    int64_t least = x.dtype() >= DType::Int8 ? INT64_MIN >> (64 - 8 * element_size(x.dtype())) : 0;
    return (*this)(x, x.dtype(), "max(x, y)", least);
  }

  /// The least of `index` where `x` has its greatest value, of which NaN is the greatest.
  Tensor first(const Tensor &x, const Tensor &greatest, const Tensor &index) const {
    DType dtype = x.dtype(), wide = DType::Int64;
    return (*this)(
        apply(name_, "x == y || x != x ? z : LONG_MAX", wide, {{x, dtype}, {greatest, dtype}, {index, wide}}), wide,
        "min(x, y)", INT64_MAX);
  }

  /// Drops the dimensions unless they are to be kept.
  Tensor shape(const Tensor &result) const { return asFresh(result.view(sizes_)); }

  int64_t terms = 1;

private:
  const char *name_;
  std::vector<bool> chosen_;
  Shape sizes_;
};

/// Integers stay wide.
Tensor narrowedTo(const Tensor &result, const Tensor &x) {
  return x.dtype() < DType::Float16 ? result : result.to(x.dtype());
}

Tensor widened(const char *name, const Tensor &x) {
  require(x.dtype() >= DType::Float16, "{}: {} is not floating-point or complex", name, x);
  return x.to(accumulatorType(x.dtype()));
}

/// Each element is its index along the dimension, in sizes that broadcast.
Tensor indicesAlong(const Tensor &x, int64_t dim) {
  Shape sizes(x.dim(), 1);
  if (x.dim()) sizes[wrapDim(dim, x.dim(), "max")] = x.size(dim);
  return positions(sizes, x.device());
}

} // namespace

Tensor Tensor::sum(const Shape &dims, bool keepdim) const {
  Reduction over("sum", *this, dims, keepdim);
  return over.shape(narrowedTo(over.sum(*this), *this));
}

Tensor Tensor::sum_to_size(const Shape &sizes) const {
  requireDefined("sum_to_size", *this);
  if (sizes == this->sizes()) return *this;
  require(broadcast(sizes, this->sizes()) == this->sizes(), "sum_to_size: {} do not broadcast to {}", sizes, *this);
  Shape dims;
  for (int64_t dim = 0, own = std::ssize(sizes) - this->dim(); dim < this->dim(); ++dim, ++own)
    if (size(dim) != 1 && (own < 0 || sizes[own] == 1)) dims.push_back(dim);
  return (dims.empty() ? *this : sum(dims, true)).reshape(sizes);
}

Tensor Tensor::mean(const Shape &dims, bool keepdim) const {
  Reduction over("mean", *this, dims, keepdim);
  return over.shape((over.sum(widened("mean", *this)) / over.terms).to(dtype()));
}

Tensor Tensor::prod(const Shape &dims, bool keepdim) const {
  Reduction over("prod", *this, dims, keepdim);
  // The product of the others, without dividing by zero.
  auto derivative = [over, x = Saved(*this)](const Tensor &g) {
    Tensor isZero = eq(*x, 0), rest = where(isZero, 1, *x);
    return where(eq(over.sum(isZero), isZero), g * conj(over.prod(rest) / rest), 0);
  };
  return over.shape(record(narrowedTo(over.prod(*this), *this), {{*this, derivative}}));
}

Tensor Tensor::amax(const Shape &dims, bool keepdim) const {
  Reduction over("amax", *this, dims, keepdim);
  Tensor result = over.max(*this);
  // Ties share the gradient.
  auto derivative = [over, x = Saved(*this), greatest = Saved(result)](const Tensor &g) {
    return where(eq(*x, *greatest), g / over.sum(eq(*x, *greatest)), 0);
  };
  return over.shape(record(result, {{*this, derivative}}));
}

ValuesAndIndices Tensor::max(int64_t dim, bool keepdim) const {
  Reduction over("max", *this, {dim}, keepdim);
  Tensor values = over.max(*this), all = indicesAlong(*this, dim), indices = over.first(*this, values, all);
  auto derivative = [all, chosen = Saved(indices)](const Tensor &g) { return where(eq(all, *chosen), g, 0); };
  return {over.shape(record(values, {{*this, derivative}})), over.shape(indices)};
}

Tensor Tensor::argmax(std::optional<int64_t> dim, bool keepdim) const {
  Reduction over("argmax", *this, dim ? Shape{*dim} : Shape{}, keepdim);
  return over.shape(over.first(*this, over.max(*this), dim ? indicesAlong(*this, *dim) : positions(sizes(), device())));
}

Tensor Tensor::all(const Shape &dims, bool keepdim) const {
  Reduction over("all", *this, dims, keepdim);
  return over.shape(over(*this, DType::Bool, "x & y", true));
}

Tensor Tensor::any(const Shape &dims, bool keepdim) const {
  Reduction over("any", *this, dims, keepdim);
  return over.shape(over(*this, DType::Bool, "x | y", false));
}

Tensor Tensor::var(const Shape &dims, double correction, bool keepdim) const {
  Reduction over("var", *this, dims, keepdim);
  Tensor deviation = widened("var", *this) - over.sum(*this) / over.terms;
  Tensor squares = (deviation * conj(deviation)).to(realType(deviation.dtype()));
  return over.shape(
      (over.sum(squares) / std::max(static_cast<double>(over.terms) - correction, 0.0)).to(realType(dtype())));
}

Tensor Tensor::std(const Shape &dims, double correction, bool keepdim) const {
  requireDefined("std", *this);
  // As in PyTorch, the gradient is zero where there is no spread.
  Tensor variance = widened("std", *this).var(dims, correction, keepdim);
  return sqrt(isTracked(variance) ? where(eq(variance, 0), 0, variance) : variance).to(realType(dtype()));
}

bool equal(const Tensor &a, const Tensor &b) {
  requireSameDevice("equal", a, b);
  return a.sizes() == b.sizes() && eq(a, b).all().item<bool>();
}

} // namespace weft::tensor
