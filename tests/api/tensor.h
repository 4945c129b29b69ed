// Descriptors for the tests of tensors and of built-in kernels.
#pragma once

#include "api/contract.h"
#include "harness/command_buffer.h"

namespace weft::test {

/// With the opaque layout.
inline cl_tensor_desc_exp tensorOf(cl_tensor_datatype_exp type, const std::vector<cl_ulong> &shape) {
  cl_tensor_desc_exp tensor{.rank = static_cast<cl_uint>(shape.size()), .dtype = type};
  std::ranges::copy(shape, tensor.shape);
  return tensor;
}

inline cl_tensor_desc_exp laidOut(cl_tensor_desc_exp tensor, cl_tensor_layout_type_exp type, const void *layout) {
  tensor.layout_type = type;
  tensor.layout = layout;
  return tensor;
}

/// Throws a `cl::Error` for a failure.
inline cl::Buffer tensorBuffer(const cl::Context &context, const cl_tensor_desc_exp &tensor, size_t size = 0,
                               void *contents = nullptr) {
  const std::array<cl_mem_properties, 3> properties{CL_MEM_TENSOR_EXP, reinterpret_cast<uintptr_t>(&tensor), 0};
  cl_int code = CL_SUCCESS;
  cl::Buffer buffer(clCreateBufferWithProperties(context(), properties.data(), contents ? CL_MEM_COPY_HOST_PTR : 0,
                                                 size, contents, &code));
  check(code);
  return buffer;
}

inline cl::Buffer tensorView(cl::Buffer parent, size_t origin, const cl_tensor_desc_exp &tensor) {
  const cl_tensor_view_exp view{origin, &tensor};
  return parent.createSubBuffer(0, CL_BUFFER_CREATE_TYPE_TENSOR_VIEW_EXP, &view);
}

} // namespace weft::test
