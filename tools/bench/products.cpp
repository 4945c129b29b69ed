#include "bench/cuda.h"
#include "bench/opencl.h"
#include "bench/rates.h"

#include <CL/cl_ext_weft.h>
#include <CL/cl_half.h>

#include <bit>

namespace weft::bench {
namespace {

/// The elements are small integers, so every sum is exact.
SquareProduct makeProduct(int side, Precision precision) {
  Random random;
  const std::vector<float> a = random.integers<float>(side * side, -2, 3),
                           b = random.integers<float>(side * side, -2, 3);
  auto stored = [&](const std::vector<float> &values) {
    if (precision != Precision::Half) return bytesOf(values);
    std::vector<cl_half> halves(values.size());
    std::ranges::transform(values, halves.begin(), [](float value) { return cl_half_from_float(value, CL_HALF_RTE); });
    return bytesOf(halves);
  };
  auto element = [&](int index) {
    return sum(side, [&](int k) { return a[index / side * side + k] * b[k * side + index % side]; });
  };
  return {side, precision, stored(a), stored(b), expect(side * side, element, {.step = 4 * side + 1, .tolerance = 0})};
}

Measurement multiplyWithBuiltIn(const cl::Device &device, const SquareProduct &product, const Effort &effort) {
  auto *define =
      reinterpret_cast<clCreateProgramWithDefinedBuiltInKernelsEXP_t *>(clGetExtensionFunctionAddressForPlatform(
          cl::Platform(device.getInfo<CL_DEVICE_PLATFORM>())(), "clCreateProgramWithDefinedBuiltInKernelsEXP"));
  if (!define) return {Outcome::Unsupported, "needs matmul_exp"};
  const auto side = static_cast<cl_ulong>(product.side);
  const cl_tensor_layout_blas_exp rowMajor{.leading_dims = {1}};
  cl_tensor_desc_exp result{.rank = 2,
                            .dtype = CL_TENSOR_DTYPE_FP32_EXP,
                            .shape = {side, side},
                            .layout = &rowMajor,
                            .layout_type = CL_TENSOR_LAYOUT_BLAS_EXP};
  cl_tensor_desc_exp operand = result;
  if (product.precision == Precision::Half) operand.dtype = CL_TENSOR_DTYPE_FP16_EXP;
  cl_dbk_attributes_matmul_exp attributes{operand, operand, result};
  if (product.precision == Precision::Tf32) {
    attributes.kernel_props[0] = CL_DBK_PROPERTY_MAX_RELATIVE_ERROR_EXP;
    attributes.kernel_props[1] = std::bit_cast<uint32_t>(0.01F);
  }

  cl::Context context(device);
  cl::CommandQueue queue(context);
  cl_device_id handle = device();
  cl_dbk_id_exp id = CL_DBK_MATMUL_EXP;
  const char *name = "product";
  const void *given = &attributes;
  cl_int status = CL_SUCCESS;
  cl::Program program(define(context(), 1, &handle, 1, &id, &name, &given, nullptr, &status));
  if (status != CL_SUCCESS) throw cl::Error(status, "defining matmul_exp");
  program.build("");
  cl::KernelFunctor<cl::Buffer, cl::Buffer, cl::Buffer> kernel(program, name);
  cl::Buffer a(queue, product.a.begin(), product.a.end(), true), b(queue, product.b.begin(), product.b.end(), true);
  cl::Buffer c(context, 0, product.c.bytes);
  return checkAndTime(
      product.c, effort, [&] { kernel({queue, 1}, a, b, c).wait(); },
      [&](Bytes &contents) { queue.enqueueReadBuffer(c, CL_TRUE, 0, contents.size(), contents.data()); });
}

} // namespace

std::vector<Row> measureProducts(const std::vector<Platform> &platforms, const Effort &effort) {
  const int side = effort.checkOnly ? 48 : platforms.front().isCpu ? 1024 : 4096;
  std::vector<Row> rows;
  for (auto [name, precision] : {std::pair{"matmul, float", Precision::Float},
                                 {"matmul, TF32", Precision::Tf32},
                                 {"matmul, half", Precision::Half}}) {
    const SquareProduct product = makeProduct(side, precision);
    Row &row = rows.emplace_back(Row{.kernel = name, .operations = 2.0 * side * side * side});
    for (const Platform &platform : platforms)
      row.measurements.push_back(platform.isCuda() ? measureCublas(product, effort)
                                                   : measureInChild(platform, effort, [&](const cl::Device &device) {
                                                       return multiplyWithBuiltIn(device, product, effort);
                                                     }));
  }
  return rows;
}

} // namespace weft::bench
