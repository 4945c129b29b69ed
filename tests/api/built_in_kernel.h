// What the tests of cl_exp_defined_builtin_kernels share.
#pragma once

#include "api/tensor.h"

namespace weft::test {

using Type = cl_tensor_datatype_exp;
inline constexpr Type f16 = CL_TENSOR_DTYPE_FP16_EXP, bf16 = CL_TENSOR_DTYPE_BFLOAT16_EXP,
                      f32 = CL_TENSOR_DTYPE_FP32_EXP, f64 = CL_TENSOR_DTYPE_FP64_EXP, i8 = CL_TENSOR_DTYPE_INT8_EXP,
                      u8 = CL_TENSOR_DTYPE_UINT8_EXP, i32 = CL_TENSOR_DTYPE_INT32_EXP;

struct Definition {
  cl_dbk_id_exp id;
  const char *name;
  const void *attributes;
};

inline cl::Program define(const cl::Context &context, const std::vector<Definition> &definitions,
                          cl_int *support = nullptr) {
  std::vector<cl_dbk_id_exp> ids;
  std::vector<const char *> names;
  std::vector<const void *> attributes;
  for (const Definition &definition : definitions) {
    ids.push_back(definition.id);
    names.push_back(definition.name);
    attributes.push_back(definition.attributes);
  }
  std::vector<cl_device_id> devices;
  for (const cl::Device &device : context.getInfo<CL_CONTEXT_DEVICES>()) devices.push_back(device());
  cl_int code = CL_SUCCESS;
  cl::Program program(extensions().clCreateProgramWithDefinedBuiltInKernelsEXP(
      context(), devices.size(), devices.data(), ids.size(), ids.data(), names.data(), attributes.data(), support,
      &code));
  check(code);
  return program;
}

inline cl::Kernel builtIn(const cl::Context &context, cl_dbk_id_exp id, const void *attributes) {
  cl::Program program = define(context, {{id, "product", attributes}});
  program.build();
  return {program, "product"};
}

using Floats = std::vector<float>;

inline cl::Buffer floats(const cl::Context &context, Floats values, cl_mem_flags flags = 0) {
  return {context, flags | CL_MEM_COPY_HOST_PTR, values.size() * sizeof(float), values.data()};
}

inline Floats readFloats(const cl::CommandQueue &queue, const cl::Buffer &buffer) {
  Floats values(buffer.getInfo<CL_MEM_SIZE>() / sizeof(float));
  queue.enqueueReadBuffer(buffer, CL_TRUE, 0, values.size() * sizeof(float), values.data());
  return values;
}

inline const cl_tensor_desc_exp square = tensorOf(f32, {2, 2});
inline const cl_dbk_attributes_matmul_exp squareMatmul{square, square, square};
inline const cl_dbk_attributes_gemm_exp squareGemm{square,   square,   square,    square,
                                                   CL_FALSE, CL_FALSE, {.ff = 1}, {.ff = 0}};
inline const Floats left{1, 2, 3, 4}, right{5, 6, 7, 8}, leftTimesRight{19, 22, 43, 50};

} // namespace weft::test
