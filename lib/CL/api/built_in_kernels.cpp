// Programs of built-in kernels, and cl_exp_defined_builtin_kernels.
#include "CL/api/checks.h"
#include "CL/api/guard.h"
#include "CL/api/tensor_checks.h"

#include <bit>

using namespace weft;

namespace {

using Properties = std::span<const cl_dbk_properties_exp, CL_MAX_DBK_PROPERTIES_EXP>;

Product::Operand checkedOperand(const char *name, const cl_tensor_desc_exp &descriptor) {
  Tensor tensor = checkedTensor(&descriptor, name);
  require(descriptor.rank == 2 || descriptor.rank == 3, CL_INVALID_TENSOR_RANK_EXP, "{} has rank {}, not 2 or 3", name,
          descriptor.rank);
  require(!tensor.isMutable, CL_DBK_UNSUPPORTED_EXP, "{} is mutable, and a kernel is made for one descriptor", name);
  return {name, std::move(tensor)};
}

void checkShapes(const Product &product) {
  const auto &[resultName, result] = product.operands.back();
  const Matrices a = product.a(), b = product.b(), c = Matrices::of(result);
  require(a.columns.size == b.rows.size, CL_INVALID_TENSOR_SHAPE_EXP, "op(a) is {} x {}, and op(b) is {} x {}",
          a.rows.size, a.columns.size, b.rows.size, b.columns.size);
  for (size_t index = 0; index < product.operands.size(); ++index) {
    const auto &[name, tensor] = product.operands[index];
    require(tensor.axes.size() == result.axes.size(), CL_INVALID_TENSOR_RANK_EXP, "{} has rank {}, and {} has rank {}",
            name, tensor.axes.size(), resultName, result.axes.size());
    const auto [batch, rows, columns] = Matrices::of(tensor);
    require(batch.size == 1 || batch.size == c.batch.size, CL_INVALID_TENSOR_SHAPE_EXP,
            "{} is a batch of {}, and {} of {}", name, batch.size, resultName, c.batch.size);
    require(index < Product::addendIndex || (rows.size == a.rows.size && columns.size == b.columns.size),
            CL_INVALID_TENSOR_SHAPE_EXP, "the product is {} x {}, and {} is {} x {}", a.rows.size, b.columns.size, name,
            rows.size, columns.size);
  }
  require(result.hasDistinctElements(), CL_INVALID_TENSOR_LAYOUT_EXP, "the strides of {} make its elements overlap",
          resultName);
}

bool canMultiply(cl_tensor_datatype_exp input, cl_tensor_datatype_exp output) {
  switch (input) {
  case CL_TENSOR_DTYPE_FP16_EXP:
  case CL_TENSOR_DTYPE_BFLOAT16_EXP: return output == input || output == CL_TENSOR_DTYPE_FP32_EXP;
  case CL_TENSOR_DTYPE_FP32_EXP:
  case CL_TENSOR_DTYPE_FP64_EXP: return output == input;
  case CL_TENSOR_DTYPE_INT8_EXP:
  case CL_TENSOR_DTYPE_UINT8_EXP: return output == CL_TENSOR_DTYPE_INT32_EXP;
  default: return false;
  }
}

void requireOneType(const Product::Operand &one, const Product::Operand &other) {
  require(one.tensor.type == other.tensor.type, CL_INVALID_TENSOR_DATATYPE_EXP, "{} has the type {}, and {} has {}",
          one.name, elementType(one.tensor.type).name, other.name, elementType(other.tensor.type).name);
}

void checkTypes(const Product &product) {
  requireOneType(product.operands[0], product.operands[1]);
  requireOneType(product.operands[Product::addendIndex], product.operands.back());
  cl_tensor_datatype_exp input = product.operands[0].tensor.type, output = product.result().type;
  require(canMultiply(input, output), CL_DBK_UNSUPPORTED_EXP, "there is no product of {} into {}",
          elementType(input).name, elementType(output).name);
}

/// The relative error of rounding to the type.
float roundingError(cl_tensor_datatype_exp type) {
  switch (type) {
  case CL_TENSOR_DTYPE_BFLOAT16_EXP: return 0x1p-8F;
  case CL_TENSOR_DTYPE_FP16_EXP: return 0x1p-11F;
  case CL_TENSOR_DTYPE_FP32_EXP: return 0x1p-24F;
  case CL_TENSOR_DTYPE_FP64_EXP: return 0x1p-53F;
  default: return 0;
  }
}

/// Returns the relative error that they allow, or zero. The other properties allow what no kernel has a use for.
float checkProperties(Properties list, cl_tensor_datatype_exp output) {
  float error = 0;
  for (size_t index = 0; list[index]; ++index) {
    cl_dbk_properties_exp name = list[index];
    require(name <= CL_DBK_PROPERTY_ALLOW_FTZ_EXP, CL_DBK_INVALID_ATTRIBUTE_EXP, "{:#x} is not a property of kernels",
            name);
    bool hasValue = name == CL_DBK_PROPERTY_MAX_RELATIVE_ERROR_EXP;
    require(index + hasValue + 1 < list.size(), CL_DBK_INVALID_ATTRIBUTE_EXP,
            "the kernel's properties do not end with zero");
    if (!hasValue) continue;
    error = std::bit_cast<float>(static_cast<uint32_t>(list[++index]));
    require(error >= 0, CL_DBK_INVALID_ATTRIBUTE_EXP, "{} is not a relative error", error);
    require(error >= roundingError(output), CL_DBK_UNSUPPORTED_EXP, "{} cannot hold a result to a relative error of {}",
            elementType(output).name, error);
  }
  return error;
}

template <class Attributes>
Product checkedProduct(const char *name, const Attributes &given, std::vector<Product::Operand> operands) {
  Product product{name, std::move(operands), given.trans_a != CL_FALSE, given.trans_b != CL_FALSE};
  checkShapes(product);
  checkTypes(product);
  product.allowedError = checkProperties(given.kernel_props, product.result().type);
  return product;
}

Product checkedKernel(cl_dbk_id_exp id, const char *name, const void *attributes) {
  require(id == CL_DBK_GEMM_EXP || id == CL_DBK_MATMUL_EXP, CL_DBK_INVALID_ID_EXP,
          "{} is not the id of gemm_exp or matmul_exp", id);
  require(attributes, CL_DBK_INVALID_ATTRIBUTE_EXP, "the attributes of kernel {} are null", name);
  if (id == CL_DBK_MATMUL_EXP) {
    const auto &given = *static_cast<const cl_dbk_attributes_matmul_exp *>(attributes);
    return checkedProduct(name, given,
                          {checkedOperand("a", given.a), checkedOperand("b", given.b), checkedOperand("c", given.c)});
  }
  const auto &given = *static_cast<const cl_dbk_attributes_gemm_exp *>(attributes);
  Product product = checkedProduct(name, given,
                                   {checkedOperand("a", given.a), checkedOperand("b", given.b),
                                    checkedOperand("c_in", given.c_in), checkedOperand("c_out", given.c_out)});
  product.alpha = product.factor(sizeof given.alpha, &given.alpha);
  product.beta = product.factor(sizeof given.beta, &given.beta);
  return product;
}

/// `support` may be null.
void checkSupport(const std::vector<Product> &products, std::span<const cl_device_id> devices, cl_int *support) {
  const Device *lacking = nullptr;
  for (size_t index = 0; index < devices.size(); ++index) {
    const Device &device = *resolveDevices(devices.subspan(index, 1)).front();
    bool runsAll =
        std::ranges::all_of(products, [&](const Product &product) { return product.runsOn(device.capabilities()); });
    if (support) support[index] = runsAll ? CL_SUCCESS : CL_DBK_UNSUPPORTED_EXP;
    if (!runsAll) lacking = &device;
  }
  if (lacking) fail(CL_DBK_UNSUPPORTED_EXP, "{} has no double precision", lacking->capabilities().name);
}

} // namespace

cl_program clCreateProgramWithBuiltInKernels(cl_context handle, cl_uint count, const cl_device_id *devices,
                                             const char * /*names*/, cl_int *status) {
  return guard(handle, status, [&](Context &context) -> cl_program {
    resolveDevices(requiredList(count, devices, "devices"), context.devices());
    fail(CL_INVALID_VALUE,
         "each built-in kernel has attributes, and needs clCreateProgramWithDefinedBuiltInKernelsEXP");
  });
}

cl_program extension::clCreateProgramWithDefinedBuiltInKernelsEXP(cl_context handle, cl_uint deviceCount,
                                                                  const cl_device_id *deviceHandles, cl_uint count,
                                                                  const cl_dbk_id_exp *ids, const char **names,
                                                                  const void **attributes, cl_int *support,
                                                                  cl_int *status) {
  return guard(handle, status, [&](Context &context) {
    Devices devices = resolveDevices(requiredList(deviceCount, deviceHandles, "devices"), context.devices());
    requiredList(count, ids, "ids");
    requiredList(count, names, "names");
    requiredList(count, attributes, "attributes");
    std::vector<Product> products;
    try {
      for (cl_uint index = 0; index < count; ++index) {
        const char *name = names[index];
        require(name && *name, CL_INVALID_VALUE, "the name of kernel {} is null or empty", index);
        require(!std::ranges::count(products, name, &Product::name), CL_INVALID_VALUE, "two kernels are named {}",
                name);
        products.push_back(checkedKernel(ids[index], name, attributes[index]));
      }
    } catch (const Error &error) {
      if (support) std::fill_n(support, deviceCount, error.code());
      throw;
    }
    checkSupport(products, {deviceHandles, deviceCount}, support);
    return publish<cl_program>(makeRef<Program>(context, devices, std::move(products)));
  });
}
