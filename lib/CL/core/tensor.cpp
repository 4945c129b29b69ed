#include "CL/core/tensor.h"

#include "support/error.h"

#include <algorithm>
#include <array>

namespace weft {

const ElementType &elementType(cl_tensor_datatype_exp type) {
  static constexpr auto types = std::to_array<ElementType>({{"UINT4", 4},
                                                            {"UINT8", 8},
                                                            {"UINT16", 16},
                                                            {"UINT32", 32},
                                                            {"UINT64", 64},
                                                            {"INT4", 4},
                                                            {"INT8", 8},
                                                            {"INT16", 16},
                                                            {"INT32", 32},
                                                            {"INT64", 64},
                                                            {"FP8E4M3", 8},
                                                            {"FP8E5M2", 8},
                                                            {"FP16", 16},
                                                            {"FP32", 32},
                                                            {"FP64", 64},
                                                            {"BFLOAT16", 16},
                                                            {"COMPLEX64", 64},
                                                            {"COMPLEX128", 128}});
  require(type >= 1 && type <= types.size(), CL_INVALID_TENSOR_DATATYPE_EXP, "{} is not a type of element", type);
  return types[type - 1];
}

std::vector<uint64_t> Tensor::shape() const {
  std::vector<uint64_t> sizes(axes.size());
  std::ranges::transform(axes, sizes.begin(), &Axis::size);
  return sizes;
}

uint64_t Tensor::bytes() const {
  uint64_t elements = 1;
  for (auto [size, stride] : axes) elements = saturatingAdd(elements, saturatingMultiply(size - 1, stride));
  uint64_t bits = saturatingMultiply(elements, elementType(type).bits);
  return bits == overflowed ? overflowed : divideUp(bits, 8);
}

bool Tensor::hasDistinctElements() const {
  std::vector<Axis> ordered = axes;
  std::ranges::sort(ordered, {}, &Axis::stride);
  uint64_t reached = 0;
  for (auto [size, stride] : ordered) {
    if (size > 1 && stride <= reached) return false;
    reached += (size - 1) * stride;
  }
  return true;
}

} // namespace weft
