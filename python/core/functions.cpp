// Creation, and the operations of operations.h. Most are methods too.
#include "bindings.h"

namespace weft::python {
namespace {

using MaybeType = std::optional<DType>;

/// Binds `make`, whose first parameter is the options. In Python those are keywords after the rest.
template <class... Parameters>
void bindCreation(nb::module_ &module, const char *name, Tensor (*make)(const Options &, Parameters...),
                  const auto &...names) {
  module.def(
      name,
      [make](Parameters... values, MaybeType dtype, MaybeDevice device, bool requiresGrad) {
        return make({dtype, device, requiresGrad}, values...);
      },
      names..., nb::kw_only(), "dtype"_a = nb::none(), "device"_a = nb::none(), "requires_grad"_a = false);
}

void bindCreations(nb::module_ &module) {
  using Given = const Options &;
  using Sizes = const Numbers &;
  bindCreation(module, "empty", +[](Given options, Sizes sizes) { return empty(listOf(sizes), options); }, "size"_a);
  bindCreation(module, "zeros", +[](Given options, Sizes sizes) { return zeros(listOf(sizes), options); }, "size"_a);
  bindCreation(module, "ones", +[](Given options, Sizes sizes) { return ones(listOf(sizes), options); }, "size"_a);
  bindCreation(
      module, "full", +[](Given options, Sizes sizes, Scalar value) { return full(listOf(sizes), value, options); },
      "size"_a, "value"_a);
  bindCreation(module, "zeros_like", +[](Given options, const Tensor &x) { return zeros_like(x, options); }, "x"_a);
  bindCreation(module, "ones_like", +[](Given options, const Tensor &x) { return ones_like(x, options); }, "x"_a);
  bindCreation(
      module, "full_like", +[](Given options, const Tensor &x, Scalar value) { return full_like(x, value, options); },
      "x"_a, "value"_a);
  bindCreation(
      module, "eye",
      +[](Given options, int64_t rows, std::optional<int64_t> columns) { return eye(rows, columns, options); }, "n"_a,
      "m"_a = nb::none());
  bindCreation(
      module, "arange",
      +[](Given options, Scalar start, std::optional<Scalar> end, Scalar step) {
        return arange(end ? start : 0, end.value_or(start), step, options);
      },
      "start"_a, "end"_a = nb::none(), "step"_a = 1);
  bindCreation(
      module, "linspace",
      +[](Given options, double start, double end, int64_t steps) { return linspace(start, end, steps, options); },
      "start"_a, "end"_a, "steps"_a);
  bindCreation(
      module, "rand",
      +[](Given options, Sizes sizes, Generator *source) { return rand(listOf(sizes), options, source); }, "size"_a,
      "generator"_a = nb::none());
  bindCreation(
      module, "randn",
      +[](Given options, Sizes sizes, Generator *source) { return randn(listOf(sizes), options, source); }, "size"_a,
      "generator"_a = nb::none());
}

void bindElementwise(nb::module_ &module, nb::class_<Tensor> &type) {
  using Unary = Tensor (*)(const Tensor &);
  for (auto [name, function] : {std::pair<const char *, Unary>{"abs", abs},
                                {"neg", neg},
                                {"reciprocal", reciprocal},
                                {"square", square},
                                {"sqrt", sqrt},
                                {"rsqrt", rsqrt},
                                {"erf", erf},
                                {"exp", exp},
                                {"log", log},
                                {"sin", sin},
                                {"cos", cos},
                                {"tanh", tanh},
                                {"sigmoid", sigmoid},
                                {"relu", relu},
                                {"conj", conj},
                                {"logical_not", logical_not}}) {
    module.def(name, function);
    type.def(name, function);
  }
  type.def("__neg__", Unary{neg}).def("__abs__", Unary{abs});

  using Binary = Tensor (*)(const Operand &, const Operand &);
  struct Entry {
    const char *name;
    Binary function;
    const char *symbol = nullptr, *reflected = nullptr;
  };
  for (auto [name, function, symbol, reflected] : {Entry{"add", add, "__add__", "__radd__"},
                                                   {"sub", sub, "__sub__", "__rsub__"},
                                                   {"mul", mul, "__mul__", "__rmul__"},
                                                   {"div", div, "__truediv__", "__rtruediv__"},
                                                   {"pow", pow, "__pow__", "__rpow__"},
                                                   {"maximum", maximum},
                                                   {"minimum", minimum},
                                                   {"logical_and", logical_and},
                                                   {"logical_or", logical_or},
                                                   {"logical_xor", logical_xor},
                                                   {"eq", eq, "__eq__"},
                                                   {"ne", ne, "__ne__"},
                                                   {"lt", lt, "__lt__"},
                                                   {"le", le, "__le__"},
                                                   {"gt", gt, "__gt__"},
                                                   {"ge", ge, "__ge__"}}) {
    auto method = [function](const Tensor &x, const Operand &other) { return function(x, other); };
    module.def(name, function);
    type.def(name, method);
    // `==` takes any object, for type checkers, and gives no `bool`.
    if (function == Binary{eq} || function == Binary{ne})
      type.def(symbol, method, nb::is_operator(),
               nb::sig(("def " + std::string(symbol) + "(self, other: object, /) -> typing.Any").c_str()));
    else if (symbol)
      type.def(symbol, method, nb::is_operator());
    if (reflected)
      type.def(
          reflected, [function](const Tensor &x, const Operand &other) { return function(other, x); },
          nb::is_operator());
  }
  module.def("where", where, "condition"_a, "a"_a, "b"_a);
}

void bindKernels(nb::module_ &module) {
  using Derivative = std::function<Tensor(Tensor, std::vector<Tensor>)>;
  module
      .def("map", nb::overload_cast<const Tensor &, const std::string &, const std::string &>(map), "x"_a,
           "expression"_a, "derivative"_a = "", "Evaluates an expression of OpenCL C in `x` for each element.")
      .def("map", nb::overload_cast<const std::vector<Operand> &, const std::string &, DType, DType>(map), "operands"_a,
           "expression"_a, "from_dtype"_a, "to_dtype"_a)
      .def("run_kernel", run_kernel, "source"_a, "global_size"_a, "outputs"_a, "inputs"_a, "local_size"_a = Shape(),
           "Launches the kernel `run` of the source. Its parameters are the outputs and then the inputs.")
      .def(
          "with_gradient",
          [](const Tensor &result, const std::vector<Tensor> &saved,
             const std::vector<std::pair<Tensor, Derivative>> &pairs) {
            std::vector<Gradient> gradients;
            gradients.reserve(pairs.size());
            for (const auto &[input, derivative] : pairs) gradients.push_back({input, derivative});
            return with_gradient(result, saved, gradients);
          },
          "result"_a, "saved"_a, "gradients"_a,
          "Each gradient is an input, and a function of the result's gradient and the saved tensors.");
}

} // namespace

void bindFunctions(nb::module_ &module, nb::class_<Tensor> &type) {
  bindCreations(module);
  bindElementwise(module, type);
  bindKernels(module);
  auto both = [&](const char *name, auto function, const auto &...names) {
    module.def(name, function, "x"_a, names...);
    type.def(name, function, names...);
  };
  both("clamp", &tensor::clamp, "min"_a = nb::none(), "max"_a = nb::none());
  both("softmax", softmax, "dim"_a);
  both("log_softmax", log_softmax, "dim"_a);
  both("masked_fill", masked_fill, "mask"_a, "value"_a);
  both("flip", flip, "dims"_a);
  both("index_select", index_select, "dim"_a, "index"_a);
  both("gather", gather, "dim"_a, "index"_a);
  both("scatter", scatter, "dim"_a, "index"_a, "values"_a, "accumulate"_a = false);
  both("tril", tril, "diagonal"_a = 0);
  both("triu", triu, "diagonal"_a = 0);
  both("cumsum", cumsum, "dim"_a);
  both(
      "sort", [](const Tensor &x, int64_t dim, bool descending) { return pairOf(sort(x, dim, descending)); },
      "dim"_a = -1, "descending"_a = false);
  both(
      "topk", [](const Tensor &x, int64_t k, int64_t dim, bool largest) { return pairOf(topk(x, k, dim, largest)); },
      "k"_a, "dim"_a = -1, "largest"_a = true);
  both("multinomial", multinomial, "num_samples"_a, "replacement"_a = false, "generator"_a = nb::none());
  both("matmul", matmul, "other"_a);
  both("dot", dot, "other"_a);
  both("equal", &tensor::equal, "other"_a);
  type.def("__matmul__", matmul, nb::is_operator());
  module.def("cat", cat, "tensors"_a, "dim"_a = 0)
      .def("stack", &tensor::stack, "tensors"_a, "dim"_a = 0)
      .def("int_mm", int_mm)
      .def("inv", inv)
      .def("solve", solve)
      .def("cholesky", cholesky, "a"_a, "upper"_a = false);
}

} // namespace weft::python
