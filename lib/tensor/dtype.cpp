#include "tensor/engine/errors.h"

#include <atomic>

namespace weft::tensor {
namespace {

constexpr std::array<std::pair<std::string_view, size_t>, 15> facts{{{"bool", 1},
                                                                     {"uint8", 1},
                                                                     {"uint16", 2},
                                                                     {"uint32", 4},
                                                                     {"uint64", 8},
                                                                     {"int8", 1},
                                                                     {"int16", 2},
                                                                     {"int32", 4},
                                                                     {"int64", 8},
                                                                     {"float16", 2},
                                                                     {"bfloat16", 2},
                                                                     {"float32", 4},
                                                                     {"float64", 8},
                                                                     {"complex64", 8},
                                                                     {"complex128", 16}}};

std::atomic<DType> defaultType = DType::Float32;

} // namespace

std::string_view name(DType dtype) { return facts.at(static_cast<size_t>(dtype)).first; }
size_t element_size(DType dtype) { return facts.at(static_cast<size_t>(dtype)).second; }

DType promote_types(DType first, DType second) {
  auto [low, high] = std::minmax(first, second);
  if (low == high || low == DType::Bool) return high;
  if (high < DType::Float16) {
    detail::require((low == DType::UInt8 || low >= DType::Int8) && high >= DType::Int8,
                    "{} and {} have no common dtype", first, second);
    return high == DType::Int8 ? DType::Int16 : high;
  }
  if (low == DType::Float16 && high == DType::BFloat16) return DType::Float32;
  return low == DType::Float64 ? DType::Complex128 : high;
}

DType get_default_dtype() { return defaultType; }

void set_default_dtype(DType dtype) {
  detail::require<DTypeError>(is_floating_point(dtype), "set_default_dtype: {} is not a floating-point type", dtype);
  defaultType = dtype;
}

DType Scalar::dtype() const {
  DType real = get_default_dtype();
  return std::array{DType::Bool, DType::Int64, real, promote_types(real, DType::Complex64)}[value_.index()];
}

std::complex<double> Scalar::to_complex() const {
  return std::visit([](auto value) { return std::complex<double>(value); }, value_);
}

int64_t Scalar::to_integer() const {
  if (const auto *exact = std::get_if<int64_t>(&value_)) return *exact;
  detail::require(std::abs(to_double()) < 0x1p63, "{} does not fit an integer", to_double());
  return static_cast<int64_t>(to_double());
}

} // namespace weft::tensor
