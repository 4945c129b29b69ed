#include "tensor/state.h"

namespace weft::tensor {

using namespace detail;

namespace {

enum class Extreme { Least, Greatest };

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

  Tensor extreme(const Tensor &x, Extreme which) const {
    const bool isMax = which == Extreme::Greatest;
    require(terms > 0 && !is_complex(x.dtype()), "{}: {} has no {} element there", name_, x,
            isMax ? "greatest" : "least");
    if (is_floating_point(x.dtype()))
      return (*this)(x, accumulatorType(x.dtype()), isMax ? "x > y || isnan(x) ? x : y" : "x < y || isnan(x) ? x : y",
                     isMax ? -HUGE_VAL : HUGE_VAL)
          .to(x.dtype());
    const int64_t least = x.dtype() >= DType::Int8 ? INT64_MIN >> (64 - 8 * element_size(x.dtype())) : 0;
    return (*this)(x, x.dtype(), isMax ? "max(x, y)" : "min(x, y)", isMax ? least : ~least);
  }

  /// The least of `index` where `x` has its extreme value, which is NaN if there is one.
  Tensor first(const Tensor &x, const Tensor &extreme, const Tensor &index) const {
    DType dtype = x.dtype(), wide = DType::Int64;
    return (*this)(apply(name_, "x == y || x != x ? z : LONG_MAX", wide, {{x, dtype}, {extreme, dtype}, {index, wide}}),
                   wide, "min(x, y)", INT64_MAX);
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
  require<DTypeError>(x.dtype() >= DType::Float16, "{}: {} is not floating-point or complex", name, x);
  return x.to(accumulatorType(x.dtype()));
}

/// Each element is its index along the dimension, in sizes that broadcast.
Tensor indicesAlong(const Tensor &x, int64_t dim) {
  Shape sizes(x.dim(), 1);
  if (x.dim()) sizes[wrapDim(dim, x.dim(), "max")] = x.size(dim);
  return positions(sizes, x.device());
}

Tensor extremeValues(const char *name, Extreme which, const Tensor &x, const Shape &dims, bool keepdim) {
  Reduction over(name, x, dims, keepdim);
  Tensor result = over.extreme(x, which);
  // Ties share the gradient.
  auto derivative = [over, at = Saved(x), extreme = Saved(result)](const Tensor &g) {
    return where(eq(*at, *extreme), g / over.sum(eq(*at, *extreme)), 0);
  };
  return over.shape(record(result, {{x, derivative}}));
}

ValuesAndIndices extremesAlong(const char *name, Extreme which, const Tensor &x, int64_t dim, bool keepdim) {
  Reduction over(name, x, {dim}, keepdim);
  Tensor values = over.extreme(x, which), all = indicesAlong(x, dim), indices = over.first(x, values, all);
  auto derivative = [all, chosen = Saved(indices)](const Tensor &g) { return where(eq(all, *chosen), g, 0); };
  return {over.shape(record(values, {{x, derivative}})), over.shape(indices)};
}

Tensor extremeIndices(const char *name, Extreme which, const Tensor &x, std::optional<int64_t> dim, bool keepdim) {
  Reduction over(name, x, dim ? Shape{*dim} : Shape{}, keepdim);
  return over.shape(
      over.first(x, over.extreme(x, which), dim ? indicesAlong(x, *dim) : positions(x.sizes(), x.device())));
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
  return extremeValues("amax", Extreme::Greatest, *this, dims, keepdim);
}
Tensor Tensor::amin(const Shape &dims, bool keepdim) const {
  return extremeValues("amin", Extreme::Least, *this, dims, keepdim);
}

ValuesAndIndices Tensor::max(int64_t dim, bool keepdim) const {
  return extremesAlong("max", Extreme::Greatest, *this, dim, keepdim);
}
ValuesAndIndices Tensor::min(int64_t dim, bool keepdim) const {
  return extremesAlong("min", Extreme::Least, *this, dim, keepdim);
}

Tensor Tensor::argmax(std::optional<int64_t> dim, bool keepdim) const {
  return extremeIndices("argmax", Extreme::Greatest, *this, dim, keepdim);
}
Tensor Tensor::argmin(std::optional<int64_t> dim, bool keepdim) const {
  return extremeIndices("argmin", Extreme::Least, *this, dim, keepdim);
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
  return tensor::sqrt(isTracked(variance) ? where(eq(variance, 0), 0, variance) : variance).to(realType(dtype()));
}

bool equal(const Tensor &a, const Tensor &b) {
  requireSameDevice("equal", a, b);
  return a.sizes() == b.sizes() && eq(a, b).all().item<bool>();
}

} // namespace weft::tensor
