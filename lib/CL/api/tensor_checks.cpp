#include "CL/api/tensor_checks.h"

#include "support/error.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <span>

namespace weft {
namespace {

using Order = std::vector<cl_tensor_dim_exp>;

bool readIsMutable(const cl_tensor_desc_exp &descriptor, std::string_view name) {
  std::span all(descriptor.properties);
  auto end = std::ranges::find(all, 0);
  require(end != all.end(), CL_INVALID_TENSOR_PROPERTY_EXP, "the properties of {} do not end with zero", name);
  for (cl_tensor_properties_exp property : std::span(all.begin(), end))
    require(property <= CL_TENSOR_PROPERTY_MUTABLE_LAYOUT_EXP, CL_INVALID_TENSOR_PROPERTY_EXP,
            "{} has the unknown property {:#x}", name, property);
  return end != all.begin();
}

Order rowMajor(cl_uint rank) {
  Order order(rank);
  std::iota(order.rbegin(), order.rend(), 0);
  return order;
}

Order blasOrder(const cl_tensor_dim_exp *leading, cl_uint rank, std::string_view name) {
  Order order, left = rowMajor(rank);
  for (cl_tensor_dim_exp dimension : std::span(leading, rank - 1)) {
    require(dimension < rank, CL_INVALID_TENSOR_LAYOUT_EXP, "{} has rank {}, so {} cannot be a leading dimension", name,
            rank, dimension);
    require(std::erase(left, dimension), CL_INVALID_TENSOR_LAYOUT_EXP, "{} lists the leading dimension {} twice", name,
            dimension);
    order.push_back(dimension);
  }
  order.push_back(left.front());
  return order;
}

void checkMlLayout(const cl_tensor_layout_ml_exp &layout, cl_uint rank, std::string_view name) {
  constexpr auto names = std::to_array<std::string_view>({"C", "NC", "CN", "HW", "WH", "CHW", "NCHW", "NHWC"});
  require(layout.ml_type >= 1 && layout.ml_type <= names.size(), CL_INVALID_TENSOR_LAYOUT_EXP,
          "{} has the unknown ML layout {}", name, layout.ml_type);
  require(names[layout.ml_type - 1].size() == rank, CL_INVALID_TENSOR_LAYOUT_EXP,
          "{} has rank {}, which does not fit the layout {}", name, rank, names[layout.ml_type - 1]);
}

/// The dimensions, fastest first.
Order readOrder(const cl_tensor_desc_exp &descriptor, std::string_view name) {
  require(descriptor.layout_type <= CL_TENSOR_LAYOUT_ML_EXP, CL_INVALID_TENSOR_LAYOUT_EXP,
          "{} has the unknown type of layout {}", name, descriptor.layout_type);
  require((descriptor.layout_type == CL_TENSOR_LAYOUT_OPAQUE_EXP) == !descriptor.layout, CL_INVALID_TENSOR_LAYOUT_EXP,
          "the layout of {} must be null exactly when its type is opaque", name);
  switch (descriptor.layout_type) {
  case CL_TENSOR_LAYOUT_OPAQUE_EXP: return rowMajor(descriptor.rank);
  case CL_TENSOR_LAYOUT_ML_EXP:
    checkMlLayout(*static_cast<const cl_tensor_layout_ml_exp *>(descriptor.layout), descriptor.rank, name);
    return rowMajor(descriptor.rank);
  // Both BLAS layouts start with the dimensions.
  default: return blasOrder(static_cast<const cl_tensor_dim_exp *>(descriptor.layout), descriptor.rank, name);
  }
}

} // namespace

Tensor checkedTensor(const cl_tensor_desc_exp *descriptor, std::string_view name) {
  require(descriptor, CL_INVALID_VALUE, "the descriptor of {} is null", name);
  require(descriptor->rank >= 1 && descriptor->rank <= CL_MEM_MAX_TENSOR_RANK_EXP, CL_INVALID_TENSOR_RANK_EXP,
          "{} has rank {}, not 1 to {}", name, descriptor->rank, CL_MEM_MAX_TENSOR_RANK_EXP);
  require(descriptor->dtype >= CL_TENSOR_DTYPE_UINT4_EXP && descriptor->dtype <= CL_TENSOR_DTYPE_COMPLEX128_EXP,
          CL_INVALID_TENSOR_DATATYPE_EXP, "{} has the unknown type of element {}", name, descriptor->dtype);
  Tensor tensor{descriptor->dtype, std::vector<Tensor::Axis>(descriptor->rank), readIsMutable(*descriptor, name)};
  const Order order = readOrder(*descriptor, name);
  const auto *pitched = descriptor->layout_type == CL_TENSOR_LAYOUT_BLAS_PITCHED_EXP
                            ? static_cast<const cl_tensor_layout_blas_pitched_exp *>(descriptor->layout)
                            : nullptr;
  uint64_t elements = 1;
  for (size_t position = 0; position < order.size(); ++position) {
    uint64_t size = descriptor->shape[order[position]];
    require(size != 0, CL_INVALID_TENSOR_SHAPE_EXP, "dimension {} of {} is empty", order[position], name);
    uint64_t stride = pitched && position ? pitched->leading_strides[position - 1] : elements;
    tensor.axes[order[position]] = {size, size > 1 ? stride : 0};
    elements = saturatingMultiply(elements, size);
  }
  require(saturatingMultiply(elements, elementType(tensor.type).bits) != overflowed, CL_INVALID_TENSOR_SHAPE_EXP,
          "{} has more elements than can be counted", name);
  require(tensor.bytes() != overflowed, CL_INVALID_TENSOR_LAYOUT_EXP, "the strides of {} reach beyond any address",
          name);
  return tensor;
}

} // namespace weft
