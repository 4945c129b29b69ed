#pragma once

#include <complex>
#include <concepts>
#include <cstdint>
#include <stdexcept>
#include <string_view>
#include <variant>

namespace weft::tensor {

/// What every function of the library throws. The message names the operation and its operands.
class Error : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// An operand has a dtype that the operation does not take.
class DTypeError : public Error {
public:
  using Error::Error;
};

/// An index or a dimension is out of range.
class IndexError : public Error {
public:
  using Error::Error;
};

/// OpenCL has failed, as when a device has no memory left or cannot build a kernel.
class DeviceError : public Error {
public:
  using Error::Error;
};

enum class DType : uint8_t {
  Bool,
  UInt8,
  UInt16,
  UInt32,
  UInt64,
  Int8,
  Int16,
  Int32,
  Int64,
  Float16,
  BFloat16,
  Float32,
  Float64,
  Complex64,
  Complex128,
};

std::string_view name(DType dtype);
size_t element_size(DType dtype);
constexpr bool is_floating_point(DType dtype) { return dtype >= DType::Float16 && dtype <= DType::Float64; }
constexpr bool is_complex(DType dtype) { return dtype >= DType::Complex64; }
DType promote_types(DType first, DType second);

/// Of tensors that are made from a floating-point number. It starts as `Float32`.
DType get_default_dtype();
void set_default_dtype(DType dtype);

template <class T> constexpr DType dtype_of() {
  constexpr int width = sizeof(T) == 8 ? 3 : sizeof(T) / 2;
  if constexpr (std::same_as<T, bool>)
    return DType::Bool;
  else if constexpr (std::integral<T>)
    return static_cast<DType>(static_cast<int>(std::is_signed_v<T> ? DType::Int8 : DType::UInt8) + width);
  else if constexpr (std::same_as<T, float> || std::same_as<T, double>)
    return sizeof(T) == 4 ? DType::Float32 : DType::Float64;
  else if constexpr (std::same_as<T, std::complex<float>> || std::same_as<T, std::complex<double>>)
    return sizeof(T) == 8 ? DType::Complex64 : DType::Complex128;
  else
    static_assert(sizeof(T) == 0, "no dtype has elements of this type");
}

/// A number of the host. As in PyTorch, only its kind takes part in type promotion.
class Scalar {
public:
  Scalar(bool value) : value_(value) {}
  Scalar(std::integral auto value) : value_(static_cast<int64_t>(value)) {}
  Scalar(std::floating_point auto value) : value_(static_cast<double>(value)) {}
  template <class Real> Scalar(std::complex<Real> value) : value_(std::complex<double>(value)) {}

  /// `Bool`, `Int64`, the default dtype or its complex one.
  DType dtype() const;
  std::complex<double> to_complex() const;
  double to_double() const { return to_complex().real(); }
  int64_t to_integer() const;

private:
  std::variant<bool, int64_t, double, std::complex<double>> value_;
};

} // namespace weft::tensor
