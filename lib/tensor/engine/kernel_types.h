// How each dtype appears in OpenCL C. Kernels compute on 16-bit reals as `float`, rounding after each operation.
#pragma once

#include "tensor/engine/runtime.h"

#include <bitset>

namespace weft::tensor::detail {

std::string_view computeType(DType dtype);
std::string_view memoryType(DType dtype);
/// An integer type of the same size, for kernels that only move elements.
std::string_view bitsType(DType dtype);

/// Of a complex dtype, its parts'. Any other is its own.
DType realType(DType dtype);
/// What sums and products of it are kept in.
DType accumulatorType(DType dtype);

// Each takes and gives source text. `value` of `convert` is a variable.
std::string convert(std::string_view value, DType from, DType to);
/// Makes any number, or for a complex dtype a pair, into one of the dtype.
std::string narrow(std::string_view value, DType dtype);
std::string load(std::string_view pointer, std::string_view index, DType dtype);
std::string store(std::string_view pointer, std::string_view index, std::string_view value, DType dtype);

/// Adds the number, as the dtype's compute type.
void addScalar(Launch &launch, Scalar value, DType dtype);

/// The dtypes that a kernel uses.
class TypeSet {
public:
  TypeSet(std::initializer_list<DType> dtypes = {}) {
    for (DType dtype : dtypes) add(dtype);
  }
  void add(DType dtype) { used_.set(static_cast<size_t>(dtype)); }
  /// The functions that they need. Those on complex numbers are named as in `float2_mul`. Throws if the device lacks
  /// one.
  std::string prelude(const DeviceState &device) const;

private:
  bool has(DType dtype) const { return used_.test(static_cast<size_t>(dtype)); }
  std::bitset<16> used_;
};

/// Defines T as the compute type, and MUL, DIV, CONJ, MAGNITUDE, REAL and ONE for it.
std::string arithmeticOn(DType dtype);

} // namespace weft::tensor::detail
