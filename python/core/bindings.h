// What the files of the extension module share: how Python's values become the library's.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/complex.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>
#include <weft/tensors.h>

namespace weft::python {

namespace nb = nanobind;
using namespace nb::literals;
using namespace weft::tensor;

void bindStreams(nb::module_ &module);
void bindTensor(nb::class_<Tensor> &type);
void bindExchange(nb::module_ &module, nb::class_<Tensor> &type);
void bindFunctions(nb::module_ &module, nb::class_<Tensor> &type);
void bindLayers(nb::module_ &module);

int getBuffer(PyObject *self, Py_buffer *view, int flags) noexcept;

/// None stands for an undefined tensor.
using MaybeTensor = std::optional<Tensor>;
inline Tensor given(const MaybeTensor &tensor) { return tensor.value_or(Tensor()); }
inline MaybeTensor ifDefined(const Tensor &tensor) { return tensor.defined() ? MaybeTensor(tensor) : std::nullopt; }

/// None stands for the default device.
using MaybeDevice = std::optional<Device>;
inline Device orDefault(const MaybeDevice &device) { return device ? *device : Device(); }

/// One number stands for a list of one.
using Numbers = std::variant<int64_t, Shape>;
inline Shape listOf(const Numbers &numbers) {
  return numbers.index() == 0 ? Shape{std::get<0>(numbers)} : std::get<1>(numbers);
}

inline std::pair<Tensor, Tensor> pairOf(const ValuesAndIndices &both) { return {both.values, both.indices}; }

} // namespace weft::python

// NOLINTBEGIN(readability-identifier-naming): nanobind's names.
namespace nanobind::detail {

/// For a type without a default constructor, which is made from one of several of Python's.
template <class Type, class... Choices> struct ChoiceCaster {
  using Inner = make_caster<std::variant<Choices...>>;
  using Value = Type;
  static constexpr auto Name = Inner::Name;
  template <class T> using Cast = movable_cast_t<T>;
  template <class T> static constexpr bool can_cast() { return true; }

  bool from_python(handle source, uint32_t flags, cleanup_list *cleanup) noexcept {
    Inner inner;
    if (!inner.from_python(source, flags, cleanup)) return false;
    std::visit([&](auto &choice) { value.emplace(std::move(choice)); }, static_cast<std::variant<Choices...> &>(inner));
    return true;
  }

  explicit operator Value &() { return *value; }
  explicit operator Value &&() { return std::move(*value); }

  std::optional<Value> value;
};

template <>
struct type_caster<weft::tensor::Scalar>
    : ChoiceCaster<weft::tensor::Scalar, bool, int64_t, double, std::complex<double>> {};
template <>
struct type_caster<weft::tensor::Operand>
    : ChoiceCaster<weft::tensor::Operand, weft::tensor::Tensor, bool, int64_t, double, std::complex<double>> {};

} // namespace nanobind::detail
// NOLINTEND(readability-identifier-naming)
