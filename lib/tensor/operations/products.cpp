#include "tensor/operations/window_product.h"

#include <CL/cl_ext_weft.h>

namespace weft::tensor {

using namespace detail;

namespace {

std::optional<cl_tensor_datatype_exp> builtInType(const Tensor &tensor) {
  if (!is_floating_point(tensor.dtype()) || !tensor.device().state().hasBuiltInKernels) return std::nullopt;
  constexpr std::array types{CL_TENSOR_DTYPE_FP16_EXP, CL_TENSOR_DTYPE_BFLOAT16_EXP, CL_TENSOR_DTYPE_FP32_EXP,
                             CL_TENSOR_DTYPE_FP64_EXP};
  return types[static_cast<int>(tensor.dtype()) - static_cast<int>(DType::Float16)];
}

/// A batch of matrices as the built-in kernel takes them: from the start of a buffer, with rows or columns in a run.
struct Matrices {
  explicit Matrices(const Tensor &given) : tensor(given) {
    const size_t start = given.storage_offset() * element_size(given.dtype());
    if (start % given.device().state().bufferAlignment != 0 || (given.strides()[1] != 1 && given.strides()[2] != 1))
      tensor = packed(given);
    const Shape &strides = tensor.strides();
    cl_uint run = strides[2] == 1 ? 2 : 1;
    layout = {{run, 3 - run}, {static_cast<cl_ulong>(strides[3 - run]), static_cast<cl_ulong>(strides[0])}};
  }

  /// Needs the engine's lock.
  std::shared_ptr<Block> block() const {
    std::shared_ptr<Block> whole = blockOf(tensor);
    if (tensor.storage_offset() == 0) return whole;
    const auto [begin, end] = viewOf(tensor).range();
    const cl_buffer_region region{begin, end - begin};
    return {new Block{create("making a sub-buffer", clReleaseMemObject, clCreateSubBuffer, whole->buffer.get(), 0,
                             CL_BUFFER_CREATE_TYPE_REGION, &region),
                      region.size},
            [whole](Block *part) { delete part; }};
  }

  cl_tensor_desc_exp describe(cl_tensor_datatype_exp type) const {
    cl_tensor_desc_exp result{
        .rank = 3, .dtype = type, .layout = &layout, .layout_type = CL_TENSOR_LAYOUT_BLAS_PITCHED_EXP};
    std::ranges::copy(tensor.sizes(), result.shape);
    return result;
  }

  Tensor tensor;
  cl_tensor_layout_blas_pitched_exp layout{};
};

Tensor builtInProduct(const Tensor &a, const Tensor &b, cl_tensor_datatype_exp type) {
  const bool isInteger = !is_floating_point(a.dtype());
  EngineLock lock(engineMutex());
  DeviceState &device = a.device().state();
  std::array operands{Matrices(a), Matrices(b),
                      Matrices(a.new_empty({a.size(0), a.size(1), b.size(2)}, {isInteger ? DType::Int32 : a.dtype()}))};
  Launch launch;
  Shape key{type};
  for (const Matrices &operand : operands) {
    launch.add(operand.block());
    for (const Shape *list : {&operand.tensor.sizes(), &operand.tensor.strides()})
      key.insert(key.end(), list->begin(), list->end());
  }
  // Weft shares one piece of code among the programs of many shapes, so this seldom compiles anything.
  launch.kernel = device.productKernels.find(key, [&] {
    cl_dbk_attributes_matmul_exp attributes{operands[0].describe(type), operands[1].describe(type),
                                            operands[2].describe(isInteger ? CL_TENSOR_DTYPE_INT32_EXP : type)};
    auto *make = WEFT_FIND_EXTENSION(device.platform, clCreateProgramWithDefinedBuiltInKernelsEXP);
    const cl_dbk_id_exp id = CL_DBK_MATMUL_EXP;
    const char *name = "matmul";
    const void *address = &attributes;
    cl_int code = CL_SUCCESS;
    cl_program program = make(device.context.get(), 1, &device.handle, 1, &id, &name, &address, nullptr, &code);
    // Another vendor's may lack a type or a layout.
    return code == CL_SUCCESS ? device.build(Shared<cl_program>(program, clReleaseProgram)) : Kernel{};
  });
  if (!launch.kernel->handle) return {};
  StreamState &stream = *currentStream(device);
  stream.run(std::move(launch));
  // The device can work on it while the host makes the next operations. A CPU's threads would only be in its way.
  if (!device.isCpu) check(clFlush(stream.queue.get()), "starting a product");
  return operands[2].tensor;
}

/// Of two batches of one size. Without a built-in kernel, the products fuse into their sums.
Tensor product(const Tensor &a, const Tensor &b) {
  if (auto type = builtInType(a); type && a.numel() && b.numel())
    if (Tensor result = builtInProduct(a, b, *type); result.defined()) return result;
  DType wide = accumulatorType(a.dtype());
  // What reads memory that is not the library's would be computed at once, and the products are too many for that.
  auto own = [&](const Tensor &x) { return (viewOf(x).storage->isExternal ? x.clone() : x).to(wide); };
  return (own(a).unsqueeze(3) * own(b).unsqueeze(1)).sum({2}).to(a.dtype());
}

Shape followedBy(Shape sizes, int64_t rows, int64_t columns) {
  sizes.insert(sizes.end(), {rows, columns});
  return sizes;
}

Tensor transformed(const Tensor &matrices, Transform transform) {
  Tensor turned =
      transform == Transform::Transpose || transform == Transform::Adjoint ? matrices.transpose(-1, -2) : matrices;
  return transform >= Transform::Conjugate ? conj(turned) : turned;
}

Tensor matrixProduct(const Tensor &a, const Tensor &b, const Shape &batch) {
  int64_t rows = a.size(-2), columns = b.size(-1);
  // One larger product also gives the gradient of `b` without a sum over the batch.
  if (b.dim() == 2 && a.dim() > 2)
    return asFresh(matrixProduct(a.flatten(0, -2), b, {}).view(followedBy(batch, rows, columns)));
  auto stacked = [&](const Tensor &x) {
    // Most products have no batch, and this spares them two views.
    const auto &[sizes, strides, offset] = viewOf(x).layout;
    if (batch.empty()) return alias(x.detach(), {{1, sizes[0], sizes[1]}, {0, strides[0], strides[1]}, offset});
    return x.detach()
        .expand(followedBy(batch, x.size(-2), x.size(-1)))
        .reshape({countOf(batch), x.size(-2), x.size(-1)});
  };
  Tensor result = product(stacked(a), stacked(b)).view(followedBy(batch, rows, columns)).detach();
  if (!isTracked(a) && !isTracked(b)) return result;
  Saved left = a, right = b;
  // A gradient that lies in memory as its operand does is quicker to use.
  auto isTurned = [](const Tensor &x) { return x.strides().back() != 1; };
  auto times = [](const Tensor &x, const Tensor &y, bool turned) {
    return turned ? matmul(y.transpose(-1, -2), x.transpose(-1, -2)).transpose(-1, -2) : matmul(x, y);
  };
  return record(result,
                {{a, [=, turned = isTurned(a)](
                         const Tensor &g) { return times(g, transformed(*right, Transform::Adjoint), turned); }},
                 {b, [=, turned = isTurned(b)](const Tensor &g) {
                    return times(transformed(*left, Transform::Adjoint), g, turned);
                  }}});
}

/// `shared` is the dimension of `b` that the product sums over, as it does over the last of `a`.
void requireOneDepth(const char *name, const Tensor &a, const Tensor &b, int64_t shared) {
  require(a.size(-1) == b.size(shared),
          "{}: {} and {} do not fit together: the first has rows of {}, and the second {} of {}", name, a, b,
          a.size(-1), shared == -1 ? "vectors" : "columns", b.size(shared));
}

/// Each operand has so many last dimensions that are not of its batch.
Shape commonBatch(const char *name, const Tensor &a, int64_t rankOfA, const Tensor &b, int64_t rankOfB) {
  Shape left(a.sizes().begin(), a.sizes().end() - rankOfA), right(b.sizes().begin(), b.sizes().end() - rankOfB);
  std::optional<Shape> batch = broadcast(left, right);
  require(batch.has_value(), "{}: the batches of {} and {} do not broadcast: they are {} and {}", name, a, b, left,
          right);
  return *std::move(batch);
}

/// `multiply` sums over the last dimension of `a` and over `shared` of `b`. 16-bit reals are rounded only at the end.
Tensor blended(const char *name, Tensor (*multiply)(const Tensor &, const Tensor &), Tensor a, Tensor b, int64_t shared,
               const GemmOptions &options) {
  bool scales = options.alpha.to_complex() != 1.0, adds = options.beta.to_complex() != 0.0;
  if (!scales && !adds) return multiply(a, b);
  require(!adds || options.c.defined(), "{}: beta is not zero, and c is undefined", name);
  // As in BLAS, no NaN of theirs reaches the result. A sum of no terms still has its sizes and its gradients.
  if (options.alpha.to_complex() == 0.0) {
    a = a.narrow(-1, 0, 0);
    b = b.narrow(shared, 0, 0);
  }
  bool isNarrow = a.dtype() == DType::Float16 || a.dtype() == DType::BFloat16;
  auto wide = [&](const Tensor &x) { return isNarrow ? x.to(DType::Float32) : x; };
  Tensor result = multiply(wide(a), wide(b));
  if (scales) result = result * options.alpha;
  if (adds) {
    if (options.c.dim()) requireSameDevice(name, a, options.c);
    require(broadcast(result.sizes(), options.c.sizes()).has_value(),
            "{}: c is {}, which does not broadcast with the product's sizes {}", name, options.c, result.sizes());
    result = result + wide(options.c) * options.beta;
  }
  return isNarrow ? result.to(a.dtype()) : result;
}

} // namespace

Tensor matmul(const Tensor &a, const Tensor &b) {
  requireAlike("matmul", a, b);
  require(a.dim() && b.dim(), "matmul: {} and {} must each have a dimension", a, b);
  requireOneDepth("matmul", a, b, b.dim() == 1 ? -1 : -2);
  if (a.dim() == 1) return asFresh(matmul(a.unsqueeze(0), b).squeeze(b.dim() == 1 ? 0 : -2));
  if (b.dim() == 1) return asFresh(matmul(a, b.unsqueeze(1)).squeeze(-1));
  return matrixProduct(a, b, commonBatch("matmul", a, 2, b, 2));
}

Tensor int_mm(const Tensor &a, const Tensor &b) {
  requireSameDevice("int_mm", a, b);
  require<DTypeError>(std::ranges::all_of(std::array{a.dtype(), b.dtype()},
                                          [](DType dtype) { return dtype == DType::Int8 || dtype == DType::UInt8; }),
                      "int_mm: {} and {} are not both of 8-bit integers", a, b);
  require(a.dim() == 2 && b.dim() == 2, "int_mm: {} and {} are not both matrices", a, b);
  requireOneDepth("int_mm", a, b, -2);
  const DeviceState &device = a.device().state();
  const bool hasTerms = a.numel() && b.numel();
  if (hasTerms && a.size(1) % 2 == 0 && hasPackedProduct(device, a.dtype(), a.size(1)))
    return packedProduct("int_mm", a, b.t(), {});
  if (hasTerms && device.hasBuiltInKernels && a.dtype() == b.dtype())
    if (Tensor result = builtInProduct(a.unsqueeze(0), b.unsqueeze(0),
                                       a.dtype() == DType::Int8 ? CL_TENSOR_DTYPE_INT8_EXP : CL_TENSOR_DTYPE_UINT8_EXP);
        result.defined())
      return asFresh(result.squeeze(0));
  return matmul(a.to(DType::Int32), b.to(DType::Int32));
}

Tensor dot(const Tensor &a, const Tensor &b) {
  requireAlike("dot", a, b);
  require(a.dim() && b.dim(), "dot: {} and {} must each have a dimension", a, b);
  require(a.size(-1) == b.size(-1), "dot: {} and {} do not fit together: their vectors have {} and {} elements", a, b,
          a.size(-1), b.size(-1));
  commonBatch("dot", a, 1, b, 1);
  DType wide = accumulatorType(a.dtype());
  return (a.to(wide) * b.to(wide)).sum({-1}).to(a.dtype());
}

Tensor gemm(const Tensor &a, const Tensor &b, const GemmOptions &options) {
  requireAlike("gemm", a, b);
  require(a.dim() >= 2 && b.dim() >= 2, "gemm: {} and {} are not both matrices", a, b);
  Tensor left = transformed(a, options.a), right = transformed(b, options.b);
  requireOneDepth("gemm", left, right, -2);
  commonBatch("gemm", a, 2, b, 2);
  return blended("gemm", matmul, left, right, -2, options);
}

Tensor gemv(const Tensor &a, const Tensor &b, const GemmOptions &options) {
  requireAlike("gemv", a, b);
  require(a.dim() >= 2 && b.dim() >= 1, "gemv: {} and {} are not a matrix and a vector", a, b);
  Tensor matrices = transformed(a, options.a);
  requireOneDepth("gemv", matrices, b, -1);
  commonBatch("gemv", a, 2, b, 1);
  return blended("gemv", dot, matrices, (options.b >= Transform::Conjugate ? conj(b) : b).unsqueeze(-2), -1, options);
}

} // namespace weft::tensor
