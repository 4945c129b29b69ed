// Derivatives follow PyTorch's rule for complex numbers: the gradient is multiplied by the derivative's conjugate.
#include "tensor/state.h"

#include <numbers>
#include <set>

namespace weft::tensor {

using namespace detail;

namespace {

/// Tensors with dimensions decide first, then those without, then numbers. Each counts only if its kind is higher.
DType resultType(const char *name, const Operand &a, const Operand &b) {
  requireDefined(name, a, b);
  auto rank = [](const Operand &operand) -> std::pair<int, DType> {
    const auto *tensor = std::get_if<Tensor>(&operand.value);
    return tensor ? std::pair(tensor->dim() > 0 ? 2 : 1, tensor->dtype())
                  : std::pair(0, std::get<Scalar>(operand.value).dtype());
  };
  auto [weak, strong] = std::minmax({rank(a), rank(b)});
  if (weak.first == strong.first) return promote_types(weak.second, strong.second);
  if (is_floating_point(strong.second))
    return is_complex(weak.second) ? promote_types(strong.second, DType::Complex64) : strong.second;
  return strong.second == DType::Bool || (weak.second >= DType::Float16 && !is_complex(strong.second)) ? weak.second
                                                                                                       : strong.second;
}

DType inexact(DType dtype) { return dtype < DType::Float16 ? get_default_dtype() : dtype; }

std::string textOf(const Operand &operand) {
  const auto *tensor = std::get_if<Tensor>(&operand.value);
  return tensor ? describe(*tensor) : "a number";
}

Tensor binary(const char *name, const std::string &real, const char *complex, const Operand &a, const Operand &b,
              DType dtype, std::optional<DType> result = {}) {
  if (is_complex(dtype) && !complex) fail<DTypeError>("{}: {} and {} have no order", name, textOf(a), textOf(b));
  std::string code = is_complex(dtype) ? fmt::format(fmt::runtime(complex), computeType(dtype)) : real;
  // As in PyTorch, an operand without dimensions is not first rounded to 16 bits.
  auto typeFor = [&](const Operand &operand) {
    const auto *tensor = std::get_if<Tensor>(&operand.value);
    return !result && is_floating_point(dtype) && tensor && tensor->dim() == 0 ? accumulatorType(dtype) : dtype;
  };
  return apply(name, std::move(code), result.value_or(dtype), {{a, typeFor(a)}, {b, typeFor(b)}});
}

Tensor comparison(const char *name, const char *relation, const char *complex, const Operand &a, const Operand &b) {
  // A number arrives unrounded.
  DType dtype = resultType(name, a, b);
  return binary(name, narrow("x", dtype) + relation + narrow("y", dtype), complex, a, b, dtype, DType::Bool);
}

/// A function that makes integers into reals. For complex numbers the kernels' prelude has it under its name.
Tensor analytic(const char *name, const char *real, const Tensor &x) {
  requireDefined(name, x);
  DType dtype = inexact(x.dtype());
  return apply(name, is_complex(dtype) ? fmt::format("{}_{}(x)", computeType(dtype), name) : real, dtype, {{x, dtype}});
}

/// `slope` gives the derivative from `known`, which is the operand or the result.
Tensor withSlope(const Tensor &result, const Tensor &x, const Tensor &known,
                 std::function<Tensor(const Tensor &)> slope) {
  if (!isTracked(x)) return result;
  return record(result, {{x, [known = Saved(known), slope = std::move(slope)](const Tensor &g) {
                            return g * conj(slope(*known));
                          }}});
}

Operand conjugated(const Operand &operand) {
  if (const auto *tensor = std::get_if<Tensor>(&operand.value)) return conj(*tensor);
  Scalar number = std::get<Scalar>(operand.value);
  return is_complex(number.dtype()) ? Operand(std::conj(number.to_complex())) : operand;
}

/// The user's code is tried at once, so that a mistake in it is not reported by some later operation.
Tensor applyUsers(const std::vector<Operand> &operands, const std::string &expression, DType from, DType to) {
  static std::set<std::tuple<size_t, size_t, DType, DType, std::string>> &tried =
      *new std::remove_reference_t<decltype(tried)>;
  require(!operands.empty() && operands.size() <= 4, "map: '{}' has {} operands, not one to four", expression,
          operands.size());
  require(!expression.empty(), "map: the expression for {} is empty", textOf(operands[0]));
  std::vector<Term> terms;
  terms.reserve(operands.size());
  for (const Operand &operand : operands) terms.push_back({operand, from});
  EngineLock lock(engineMutex());
  Tensor result = apply("map", expression, to, std::span<const Term>(terms));
  if (std::tuple key{result.device().index(), terms.size(), from, to, expression}; !tried.contains(key)) try {
      blockOf(result);
      if (result.numel()) tried.insert(key);
    } catch (const Error &error) {
      fail("map: '{}' on {}: {}", expression, textOf(operands[0]), error.what());
    }
  return result;
}

/// `loses` is the comparison by which an operand is not the result. NaN wins, and ties share the gradient.
Tensor extremum(const char *name, const char *loses, const Operand &a, const Operand &b) {
  const DType dtype = resultType(name, a, b);
  Tensor result = binary(name, fmt::format("y != y || x {} y ? y : x", loses), nullptr, a, b, dtype, dtype);
  if (!isTracked(a) && !isTracked(b)) return result;
  auto share = [&](const Saved &own, const Saved &other) {
    return [=](const Tensor &g) {
      return apply(name, fmt::format("x == y ? z / 2 : x {} y ? 0 : z", loses), dtype,
                   {{own.operand(), dtype}, {other.operand(), dtype}, {g, dtype}});
    };
  };
  return record(result, {{a, share(a, b)}, {b, share(b, a)}});
}

Tensor logical(const char *name, const char *code, const Operand &a, const Operand &b) {
  requireDefined(name, a, b);
  return apply(name, code, DType::Bool, {{a, DType::Bool}, {b, DType::Bool}});
}

/// A negative power is zero, but for those of 1 and -1.
constexpr std::string_view integerPower = R"(
ulong integer_power(ulong base, long exponent) {
  if (exponent < 0) return base == 1 || base == -1UL ? (exponent & 1 ? base : 1) : 0;
  ulong power = 1;
  for (; exponent; exponent >>= 1, base *= base) power *= exponent & 1 ? base : 1;
  return power;
}
)";

} // namespace

Tensor add(const Operand &a, const Operand &b) {
  return record(binary("add", "x + y", "x + y", a, b, resultType("add", a, b)),
                {{a, std::identity()}, {b, std::identity()}});
}

Tensor sub(const Operand &a, const Operand &b) {
  DType dtype = resultType("sub", a, b);
  if (dtype == DType::Bool) fail<DTypeError>("sub: {} and {} are truth values", textOf(a), textOf(b));
  return record(binary("sub", "x - y", "x - y", a, b, dtype), {{a, std::identity()}, {b, neg}});
}

Tensor mul(const Operand &a, const Operand &b) {
  Tensor result = binary("mul", "x * y", "{}_mul(x, y)", a, b, resultType("mul", a, b));
  if (!isTracked(a) && !isTracked(b)) return result;
  auto times = [](Saved other) {
    return [other = std::move(other)](const Tensor &g) { return g * conjugated(other.operand()); };
  };
  return record(result, {{a, times(b)}, {b, times(a)}});
}

Tensor div(const Operand &a, const Operand &b) {
  Tensor result = binary("div", "x / y", "{}_div(x, y)", a, b, inexact(resultType("div", a, b)));
  if (!isTracked(a) && !isTracked(b)) return result;
  Saved x = a, y = b;
  return record(result, {{a, [=](const Tensor &g) { return g / conjugated(y.operand()); }},
                         {b, [=](const Tensor &g) { return -g * conj(x.operand() / *y / *y); }}});
}

Tensor pow(const Operand &a, const Operand &b) {
  const DType dtype = resultType("pow", a, b);
  if (is_complex(dtype)) fail<DTypeError>("pow: {} or {} is complex", textOf(a), textOf(b));
  if (!is_floating_point(dtype)) {
    const auto *exponent = std::get_if<Scalar>(&b.value);
    if (exponent && exponent->to_integer() < 0) fail("pow: {} has integers, and the exponent is negative", textOf(a));
    return apply("pow", "integer_power(x, y)", dtype, {{a, dtype}, {b, exponent ? DType::Int64 : dtype}}, integerPower);
  }
  const auto *exponent = std::get_if<Scalar>(&b.value);
  const double power = exponent ? exponent->to_double() : 0;
  Tensor result = binary("pow", power == 2 ? "x * x" : power == 3 ? "x * x * x" : "pow(x, y)", nullptr, a, b, dtype);
  if (!isTracked(a) && !isTracked(b)) return result;
  auto slope = [dtype, x = Saved(a), y = Saved(b)](const char *code) {
    return [=](const Tensor &g) {
      return apply("pow", code, dtype, {{x.operand(), dtype}, {y.operand(), dtype}, {g, dtype}});
    };
  };
  return record(result, {{a, slope("y == 0 ? 0 : z * y * pow(x, y - 1)")},
                         {b, slope("x == 0 && y >= 0 ? 0 : z * pow(x, y) * log(x)")}});
}

Tensor maximum(const Operand &a, const Operand &b) { return extremum("maximum", "<", a, b); }
Tensor minimum(const Operand &a, const Operand &b) { return extremum("minimum", ">", a, b); }

Tensor logical_and(const Operand &a, const Operand &b) { return logical("logical_and", "x && y", a, b); }
Tensor logical_or(const Operand &a, const Operand &b) { return logical("logical_or", "x || y", a, b); }
Tensor logical_xor(const Operand &a, const Operand &b) { return logical("logical_xor", "x != y", a, b); }
Tensor logical_not(const Tensor &x) { return logical("logical_not", "x != y", x, true); }

Tensor eq(const Operand &a, const Operand &b) { return comparison("eq", "==", "all(x == y)", a, b); }
Tensor ne(const Operand &a, const Operand &b) { return comparison("ne", "!=", "any(x != y)", a, b); }
Tensor lt(const Operand &a, const Operand &b) { return comparison("lt", "<", nullptr, a, b); }
Tensor le(const Operand &a, const Operand &b) { return comparison("le", "<=", nullptr, a, b); }
Tensor gt(const Operand &a, const Operand &b) { return comparison("gt", ">", nullptr, a, b); }
Tensor ge(const Operand &a, const Operand &b) { return comparison("ge", ">=", nullptr, a, b); }

Tensor where(const Tensor &condition, const Operand &a, const Operand &b) {
  requireDefined("where", condition);
  require<DTypeError>(condition.dtype() == DType::Bool, "where: the condition is {}", condition);
  DType dtype = resultType("where", a, b);
  Tensor result = apply("where", "x ? y : z", dtype, {{condition, DType::Bool}, {a, dtype}, {b, dtype}});
  if (!isTracked(a) && !isTracked(b)) return result;
  Saved chosen = condition;
  return record(result, {{a, [=](const Tensor &g) { return where(*chosen, g, 0); }},
                         {b, [=](const Tensor &g) { return where(*chosen, 0, g); }}});
}

Tensor scale(const Tensor &x, Scalar factor, Scalar bias) {
  requireDefined("scale", x);
  return bias.to_complex() == 0.0 ? x * factor : x * factor + bias;
}

Tensor clamp(const Tensor &x, std::optional<Scalar> min, std::optional<Scalar> max) {
  requireDefined("clamp", x);
  require(min || max, "clamp: there is no bound for {}", x);
  for (const std::optional<Scalar> &bound : {min, max})
    if (bound) requireFits("clamp", *bound, x.dtype());
  Tensor result = min ? where(lt(x, *min), *min, x) : x;
  return max ? where(gt(result, *max), *max, result) : result;
}

Tensor relu(const Tensor &x) {
  requireDefined("relu", x);
  require<DTypeError>(!is_complex(x.dtype()), "relu: {} has no order", x);
  auto unlessNegative = [dtype = x.dtype()](const Tensor &at, const Tensor &value) {
    return apply("relu", "x <= 0 ? 0 : y", dtype, {{at, dtype}, {value, dtype}});
  };
  Tensor result = unlessNegative(x, x);
  return isTracked(x) ? record(result, {{x, [=, y = Saved(result)](const Tensor &g) { return unlessNegative(*y, g); }}})
                      : result;
}

Tensor square(const Tensor &x) {
  requireDefined("square", x);
  return x * x;
}

Tensor abs(const Tensor &x) {
  requireDefined("abs", x);
  const DType dtype = x.dtype();
  require<DTypeError>(dtype != DType::Bool, "abs: {} has truth values", x);
  const char *code = is_complex(dtype) ? "hypot(x.x, x.y)" : is_floating_point(dtype) ? "fabs(x)" : "abs(x)";
  Tensor result = apply("abs", code, realType(dtype), {{x, dtype}});
  if (!isTracked(x)) return result;
  return record(result, {{x, [dtype, at = Saved(x)](const Tensor &g) {
                            return is_complex(dtype)
                                       ? where(*at == 0, 0, g * *at / abs(*at))
                                       : apply("abs", "y * ((x > 0) - (x < 0))", dtype, {{*at, dtype}, {g, dtype}});
                          }}});
}

Tensor neg(const Tensor &x) {
  requireDefined("neg", x);
  require<DTypeError>(x.dtype() != DType::Bool, "neg: {} has truth values", x);
  return record(apply("neg", "-x", x.dtype(), {{x, x.dtype()}}), {{x, neg}});
}

Tensor conj(const Tensor &x) {
  requireDefined("conj", x);
  return is_complex(x.dtype()) ? record(analytic("conj", nullptr, x), {{x, conj}}) : x;
}

Tensor reciprocal(const Tensor &x) {
  Tensor result = analytic("reciprocal", "1 / x", x);
  return withSlope(result, x, result, [](const Tensor &y) { return -square(y); });
}

Tensor sqrt(const Tensor &x) {
  Tensor result = analytic("sqrt", "sqrt(x)", x);
  return withSlope(result, x, result, [](const Tensor &y) { return 0.5 / y; });
}

Tensor rsqrt(const Tensor &x) {
  requireDefined("rsqrt", x);
  if (is_complex(x.dtype())) return reciprocal(sqrt(x));
  Tensor result = analytic("rsqrt", "rsqrt(x)", x);
  return withSlope(result, x, result, [](const Tensor &y) { return -0.5 * y * square(y); });
}

Tensor erf(const Tensor &x) {
  requireDefined("erf", x);
  require<DTypeError>(!is_complex(x.dtype()), "erf: {} is complex", x);
  return withSlope(analytic("erf", "erf(x)", x), x, x,
                   [](const Tensor &at) { return 2 * std::numbers::inv_sqrtpi * exp(-square(at)); });
}

Tensor exp(const Tensor &x) {
  Tensor result = analytic("exp", "exp(x)", x);
  return withSlope(result, x, result, std::identity());
}

Tensor tanh(const Tensor &x) {
  Tensor result = analytic("tanh", "tanh(x)", x);
  return withSlope(result, x, result, [](const Tensor &y) { return 1 - square(y); });
}

Tensor sigmoid(const Tensor &x) {
  Tensor result = analytic("sigmoid", "1 / (1 + exp(-x))", x);
  return withSlope(result, x, result, [](const Tensor &y) { return y * (1 - y); });
}

Tensor log(const Tensor &x) { return withSlope(analytic("log", "log(x)", x), x, x, reciprocal); }
Tensor sin(const Tensor &x) { return withSlope(analytic("sin", "sin(x)", x), x, x, cos); }
Tensor cos(const Tensor &x) {
  return withSlope(analytic("cos", "cos(x)", x), x, x, [](const Tensor &at) { return -sin(at); });
}

Tensor map(const Tensor &x, const std::string &expression, const std::string &derivative) {
  requireDefined("map", x);
  Tensor result = applyUsers({x}, expression, x.dtype(), x.dtype());
  if (derivative.empty())
    return record(result, {{x, noDerivative(fmt::format("map was given no derivative for '{}'", expression))}});
  return withSlope(result, x, x,
                   [=](const Tensor &at) { return applyUsers({at}, derivative, at.dtype(), at.dtype()); });
}

Tensor map(const std::vector<Operand> &operands, const std::string &expression, DType from, DType to) {
  Tensor result = applyUsers(operands, expression, from, to);
  for (const Operand &operand : operands)
    if (isTracked(operand))
      record(result, {{operand, noDerivative(fmt::format("map has no derivative for '{}'", expression))}});
  return result;
}

} // namespace weft::tensor
