// The methods of `weft.Tensor` that are no functions too.
#include "bindings.h"

#include <sstream>

namespace weft::python {
namespace {

Index indexOf(nb::handle key) {
  if (key.is_none()) return None{};
  if (key.is(nb::ellipsis())) return Ellipsis{};
  if (nb::isinstance<Tensor>(key)) return nb::cast<Tensor>(key);
  if (nb::isinstance<nb::list>(key) && nb::len(key) == 0) return zeros({0}, {DType::Int64});
  if (nb::isinstance<nb::list>(key) || nb::isinstance<nb::bool_>(key))
    return nb::cast<Tensor>(nb::module_::import_("weft").attr("tensor")(key));
  if (nb::isinstance<nb::slice>(key)) {
    Py_ssize_t start = 0, end = 0, step = 0;
    if (PySlice_Unpack(key.ptr(), &start, &end, &step) != 0) throw nb::python_error();
    return Slice{start, end, step};
  }
  const Py_ssize_t number = PyNumber_AsSsize_t(key.ptr(), PyExc_IndexError);
  if (PyErr_Occurred()) throw nb::python_error();
  return int64_t{number};
}

std::vector<Index> indicesOf(nb::handle key) {
  if (!nb::isinstance<nb::tuple>(key)) return {indexOf(key)};
  std::vector<Index> indices;
  for (nb::handle part : key) indices.push_back(indexOf(part));
  return indices;
}

/// `x.view(2, 3)` and `x.view((2, 3))` are the same.
void bindWithSizes(nb::class_<Tensor> &type, const char *name, Tensor (Tensor::*method)(const Shape &) const) {
  type.def(name, method);
  const std::string signature = std::string("def ") + name + "(self, *sizes: int) -> Tensor";
  type.def(
      name,
      [method](const Tensor &x, const nb::args &numbers) {
        Shape sizes;
        if (!nb::try_cast(numbers, sizes)) throw nb::next_overload();
        return (x.*method)(sizes);
      },
      nb::sig(signature.c_str()));
}

nb::object itemOf(const Tensor &x) {
  if (x.dtype() == DType::Bool) return nb::cast(x.item<bool>());
  if (x.dtype() == DType::UInt64) return nb::cast(x.item<uint64_t>());
  if (x.dtype() < DType::Float16) return nb::cast(x.item<int64_t>());
  if (is_complex(x.dtype()))
    return x.dtype() == DType::Complex64 ? nb::cast(x.item<std::complex<float>>())
                                         : nb::cast(x.item<std::complex<double>>());
  return x.dtype() == DType::Float64 ? nb::cast(x.item<double>()) : nb::cast(x.item<float>());
}

void bindFacts(nb::class_<Tensor> &type) {
  using Tuple = nb::typed<nb::tuple, int, nb::ellipsis>;
  type.def_prop_ro("shape", [](const Tensor &x) { return Tuple(nb::tuple(nb::cast(x.sizes()))); })
      .def("stride", [](const Tensor &x) { return Tuple(nb::tuple(nb::cast(x.strides()))); })
      .def_prop_ro("dtype", &Tensor::dtype)
      .def_prop_ro("device", &Tensor::device)
      .def_prop_ro("ndim", &Tensor::dim)
      .def("size", &Tensor::size, "dim"_a)
      .def("numel", &Tensor::numel)
      .def("storage_offset", &Tensor::storage_offset)
      .def("is_contiguous", &Tensor::is_contiguous, "memory_format"_a = MemoryFormat::Contiguous)
      .def("is_alias_of", &Tensor::is_alias_of, "other"_a)
      .def("item", itemOf, nb::sig("def item(self) -> typing.Any"))
      .def("__len__", [](const Tensor &x) { return x.size(0); })
      .def("__iter__",
           [](const Tensor &x) {
             std::vector<Tensor> rows(x.size(0));
             for (int64_t row = 0; row < x.size(0); ++row) rows[row] = x[row];
             return nb::typed<nb::iterator, Tensor>(nb::iter(nb::cast(rows)));
           })
      .def("__bool__", &Tensor::item<bool>)
      .def("__int__", [](const Tensor &x) { return nb::int_(itemOf(x)); })
      .def("__float__", [](const Tensor &x) { return nb::float_(itemOf(x)); })
      .def("__hash__", [](const Tensor &x) { return reinterpret_cast<intptr_t>(&x.state()); })
      .def("__repr__", [](const Tensor &x) {
        std::ostringstream text;
        text << x;
        return text.str();
      });
}

void bindViews(nb::class_<Tensor> &type) {
  for (auto [name, method] : {std::pair{"view", &Tensor::view},
                              {"reshape", &Tensor::reshape},
                              {"expand", &Tensor::expand},
                              {"permute", &Tensor::permute},
                              {"tile", &Tensor::tile}})
    bindWithSizes(type, name, method);
  type.def("as_strided", &Tensor::as_strided, "size"_a, "stride"_a, "storage_offset"_a = nb::none())
      .def("flatten", &Tensor::flatten, "start_dim"_a = 0, "end_dim"_a = -1)
      .def("squeeze", &Tensor::squeeze, "dim"_a = nb::none())
      .def("unsqueeze", &Tensor::unsqueeze, "dim"_a)
      .def("transpose", &Tensor::transpose, "dim0"_a, "dim1"_a)
      .def("t", &Tensor::t)
      .def("slice", &Tensor::slice, "dim"_a = 0, "start"_a = nb::none(), "end"_a = nb::none(), "step"_a = 1)
      .def("narrow", &Tensor::narrow, "dim"_a, "start"_a, "length"_a)
      .def("select", &Tensor::select, "dim"_a, "index"_a)
      .def("diagonal", &Tensor::diagonal, "offset"_a = 0, "dim1"_a = 0, "dim2"_a = 1)
      .def("unfold", &Tensor::unfold, "dim"_a, "size"_a, "step"_a)
      .def(
          "split",
          [](const Tensor &x, const Numbers &sizes, int64_t dim) {
            return std::visit([&](const auto &choice) { return x.split(choice, dim); }, sizes);
          },
          "sizes"_a, "dim"_a = 0)
      .def("chunk", &Tensor::chunk, "chunks"_a, "dim"_a = 0)
      .def("clone", &Tensor::clone, "memory_format"_a = nb::none())
      .def("contiguous", &Tensor::contiguous, "memory_format"_a = MemoryFormat::Contiguous)
      .def("to", nb::overload_cast<DType>(&Tensor::to, nb::const_), "dtype"_a.noconvert())
      .def("to", nb::overload_cast<Device>(&Tensor::to, nb::const_), "device"_a)
      .def(
          "__getitem__", [](const Tensor &x, nb::handle key) { return x.index(indicesOf(key)); }, "key"_a.none())
      .def(
          "__setitem__",
          [](const Tensor &x, nb::handle key, const Operand &values) { x.index_put_(indicesOf(key), values); },
          "key"_a.none(), "values"_a);
}

/// Each returns the Python object that it was called on.
void bindInPlace(nb::class_<Tensor> &type) {
  constexpr auto self = nb::rv_policy::none;
  for (auto [name, symbol, method] : {std::tuple{"add_", "__iadd__", &Tensor::add_},
                                      {"sub_", "__isub__", &Tensor::sub_},
                                      {"mul_", "__imul__", &Tensor::mul_},
                                      {"div_", "__itruediv__", &Tensor::div_}})
    type.def(name, method, self).def(symbol, method, self);
  type.def("copy_", &Tensor::copy_, "source"_a, self)
      .def("fill_", &Tensor::fill_, "value"_a, self)
      .def("zero_", &Tensor::zero_, self)
      .def("relu_", &Tensor::relu_, self)
      .def("clamp_", &Tensor::clamp_, "min"_a = nb::none(), "max"_a = nb::none(), self)
      .def("uniform_", &Tensor::uniform_, "low"_a = 0.0, "high"_a = 1.0, "generator"_a = nb::none(), self)
      .def("normal_", &Tensor::normal_, "mean"_a = 0.0, "std"_a = 1.0, "generator"_a = nb::none(), self)
      .def(
          "index_put_",
          [](const Tensor &x, nb::handle key, const Operand &values, bool accumulate) -> const Tensor & {
            return x.index_put_(indicesOf(key), values, accumulate);
          },
          "indices"_a, "values"_a, "accumulate"_a = false, self);
}

void bindReductions(nb::class_<Tensor> &type) {
  using Dims = std::optional<Numbers>;
  using Reduction = Tensor (Tensor::*)(const Shape &, bool) const;
  static constexpr auto chosen = [](const Dims &dims) { return dims ? listOf(*dims) : Shape(); };
  for (auto [name, method] : {std::pair<const char *, Reduction>{"sum", &Tensor::sum},
                              {"mean", &Tensor::mean},
                              {"prod", &Tensor::prod},
                              {"amax", &Tensor::amax},
                              {"amin", &Tensor::amin},
                              {"all", &Tensor::all},
                              {"any", &Tensor::any}})
    type.def(
        name, [method](const Tensor &x, const Dims &dims, bool keepdim) { return (x.*method)(chosen(dims), keepdim); },
        "dim"_a = nb::none(), "keepdim"_a = false);
  for (auto [name, method] : {std::pair{"var", &Tensor::var}, {"std", &Tensor::std}})
    type.def(
        name,
        [method](const Tensor &x, const Dims &dims, double correction, bool keepdim) {
          return (x.*method)(chosen(dims), correction, keepdim);
        },
        "dim"_a = nb::none(), nb::kw_only(), "correction"_a = 1.0, "keepdim"_a = false);
  type.def("argmax", &Tensor::argmax, "dim"_a = nb::none(), "keepdim"_a = false)
      .def("argmin", &Tensor::argmin, "dim"_a = nb::none(), "keepdim"_a = false)
      .def("max", [](const Tensor &x) { return x.max(); })
      .def("min", [](const Tensor &x) { return x.min(); })
      .def(
          "max", [](const Tensor &x, int64_t dim, bool keepdim) { return pairOf(x.max(dim, keepdim)); }, "dim"_a,
          "keepdim"_a = false)
      .def(
          "min", [](const Tensor &x, int64_t dim, bool keepdim) { return pairOf(x.min(dim, keepdim)); }, "dim"_a,
          "keepdim"_a = false);
}

void bindAutograd(nb::class_<Tensor> &type) {
  type.def_prop_rw("requires_grad", &Tensor::requires_grad, [](const Tensor &x, bool does) { x.requires_grad_(does); })
      .def("requires_grad_", &Tensor::requires_grad_, "requires_grad"_a = true, nb::rv_policy::none)
      .def_prop_ro("is_leaf", &Tensor::is_leaf)
      .def_prop_rw(
          "grad", [](const Tensor &x) { return ifDefined(x.grad()); },
          [](const Tensor &x, const MaybeTensor &grad) { x.set_grad(given(grad)); }, nb::for_setter("grad"_a.none()))
      .def("detach", &Tensor::detach)
      .def(
          "register_hook",
          [](const Tensor &x, const std::function<MaybeTensor(Tensor)> &hook) {
            x.register_hook([hook](const Tensor &gradient) { return given(hook(gradient)); });
          },
          "hook"_a)
      .def(
          "backward",
          [](const Tensor &x, const MaybeTensor &gradient, bool retains) { x.backward(given(gradient), retains); },
          "gradient"_a = nb::none(), "retain_graph"_a = false)
      .def("record_stream", &Tensor::record_stream, "stream"_a);
}

} // namespace

void bindTensor(nb::class_<Tensor> &type) {
  bindFacts(type);
  bindViews(type);
  bindInPlace(type);
  bindReductions(type);
  bindAutograd(type);
}

} // namespace weft::python
