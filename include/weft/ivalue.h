#pragma once

#include "weft/sparse.h"
#include "weft/strings.h"

#include <ranges>
#include <tuple>
#include <utility>

namespace weft::tensor {

namespace detail {
template <class T>
concept TupleLike = requires { std::tuple_size<T>::value; };

template <class T> inline constexpr bool isOptional = false;
template <class T> inline constexpr bool isOptional<std::optional<T>> = true;
} // namespace detail

/// A boxed argument or result of an operator. Lists and tuples are both a `List`, and an undefined tensor is `None`.
class IValue {
public:
  using List = std::vector<IValue>;
  using Variant = std::variant<None, bool, int64_t, double, std::complex<double>, std::string, DType, Device,
                               MemoryFormat, Tensor, SparseTensor, StringTensor, List>;

  IValue() = default;
  template <class T>
    requires(!std::same_as<T, IValue>)
  IValue(const T &given) : value(box(given)) {}

  template <class T> bool is() const { return std::holds_alternative<T>(value); }

  /// Throws unless it is a `T`. A number may widen, and `T` may be a vector, an array, a tuple or an optional.
  template <class T> T to() const {
    if constexpr (std::same_as<T, IValue>) {
      return *this;
    } else if constexpr (detail::isOptional<T>) {
      return is<None>() ? T() : T(to<typename T::value_type>());
    } else if constexpr (std::same_as<T, Scalar>) {
      return is<bool>()      ? T(get<bool>())
             : is<int64_t>() ? T(get<int64_t>())
             : is<double>()  ? T(get<double>())
                             : T(get<std::complex<double>>());
    } else if constexpr (std::same_as<T, std::complex<double>>) {
      return to<Scalar>().to_complex();
    } else if constexpr (std::floating_point<T>) {
      return is<int64_t>() ? static_cast<T>(get<int64_t>()) : static_cast<T>(get<double>());
    } else if constexpr (std::integral<T> && !std::same_as<T, bool>) {
      if (!std::in_range<T>(get<int64_t>())) refuse();
      return static_cast<T>(get<int64_t>());
    } else if constexpr (detail::TupleLike<T>) {
      return toTuple<T>(std::make_index_sequence<std::tuple_size_v<T>>());
    } else if constexpr (std::ranges::range<T> && !std::same_as<T, std::string>) {
      T elements;
      for (const IValue &element : get<List>()) elements.push_back(element.to<typename T::value_type>());
      return elements;
    } else {
      return get<T>();
    }
  }

  /// Its kind, as in "int" or "[int, str]".
  std::string describe() const;

  Variant value;

private:
  template <class T> static Variant box(const T &given) {
    if constexpr (std::same_as<T, std::nullopt_t>) {
      return None();
    } else if constexpr (detail::isOptional<T>) {
      return given ? IValue(*given).value : None();
    } else if constexpr (std::same_as<T, Tensor>) {
      return given.defined() ? Variant(given) : None();
    } else if constexpr (std::same_as<T, Scalar>) {
      return boxNumber(given);
    } else if constexpr (std::integral<T> && !std::same_as<T, bool>) {
      return static_cast<int64_t>(given);
    } else if constexpr (std::convertible_to<T, std::string_view>) {
      return std::string(given);
    } else if constexpr (std::ranges::range<T>) {
      return List(given.begin(), given.end());
    } else if constexpr (detail::TupleLike<T>) {
      return std::apply([](const auto &...parts) { return List{IValue(parts)...}; }, given);
    } else {
      return given;
    }
  }

  template <class T> const T &get() const {
    if (!is<T>()) refuse();
    return std::get<T>(value);
  }

  template <class T, size_t... Positions> T toTuple(std::index_sequence<Positions...>) const {
    if (get<List>().size() != sizeof...(Positions)) refuse();
    return T{get<List>()[Positions].template to<std::tuple_element_t<Positions, T>>()...};
  }

  static Variant boxNumber(Scalar number);
  [[noreturn]] void refuse() const;
};

} // namespace weft::tensor
