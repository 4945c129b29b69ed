#include "CL/core/built_in/product.h"

#include "CL/core/built_in/overlap.h"
#include "CL/core/memory_object.h"

#include <CL/cl_half.h>
#include <fmt/ranges.h>

#include <bit>
#include <cstring>

namespace weft {
namespace {

template <class T> T read(const void *bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

/// `factor` is the value in an argument block.
bool isZeroFactor(cl_tensor_datatype_exp type, const std::byte *factor) {
  if (type == CL_TENSOR_DTYPE_INT32_EXP) return read<cl_int>(factor) == 0;
  // By the bits, since the application's thread may treat subnormal numbers as zero.
  return type == CL_TENSOR_DTYPE_FP64_EXP ? read<uint64_t>(factor) << 1 == 0 : read<uint32_t>(factor) << 1 == 0;
}

} // namespace

std::vector<driver::Feature> builtInKernels() {
  return {{"gemm_exp", CL_MAKE_VERSION(0, 3, 1)}, {"matmul_exp", CL_MAKE_VERSION(0, 3, 1)}};
}

Matrices Matrices::of(const Tensor &tensor, bool isTransposed) {
  const std::vector<Tensor::Axis> &axes = tensor.axes;
  Matrices stored = axes.size() == 3 ? Matrices{axes[0], axes[1], axes[2]} : Matrices{{}, axes[0], axes[1]};
  return isTransposed ? stored.transposed() : stored;
}

bool Product::runsOn(const driver::Capabilities &device) const {
  return result().type != CL_TENSOR_DTYPE_FP64_EXP || device.offers("cl_khr_fp64");
}

Product::Factor Product::factor(size_t size, const void *value) const {
  const ElementType &element = elementType(result().type);
  bool isNarrow = element.bits == 16;
  require(size == element.bits / 8 || size == sizeof(Factor) || (isNarrow && size == sizeof(cl_float)),
          CL_INVALID_ARG_SIZE, "alpha and beta of kernel {} have the type {}, which does not take {} bytes", name,
          element.name, size);
  Factor factor{.sl = 0};
  std::memcpy(&factor, value, size);
  if (!isNarrow || size == sizeof(cl_float)) return factor;
  auto bits = read<cl_half>(value);
  return {.ff = result().type == CL_TENSOR_DTYPE_FP16_EXP ? cl_half_to_float(bits)
                                                          : std::bit_cast<float>(uint32_t{bits} << 16)};
}

void Product::checkOperand(size_t index, const MemoryObject &buffer) const {
  const auto &[operand, wanted] = operands[index];
  if (const Tensor *given = buffer.tensor()) {
    require(given->type == wanted.type, CL_INVALID_TENSOR_DATATYPE_EXP, "{} of kernel {} has the type {}, not {}",
            operand, name, elementType(wanted.type).name, elementType(given->type).name);
    require(given->axes.size() == wanted.axes.size(), CL_INVALID_TENSOR_RANK_EXP, "{} of kernel {} has rank {}, not {}",
            operand, name, wanted.axes.size(), given->axes.size());
    require(given->shape() == wanted.shape(), CL_INVALID_TENSOR_SHAPE_EXP, "{} of kernel {} has the shape {}, not {}",
            operand, name, wanted.shape(), given->shape());
    require(given->axes == wanted.axes, CL_INVALID_TENSOR_LAYOUT_EXP,
            "{} of kernel {} has another layout than the tensor", operand, name);
  }
  checkRoom(index, buffer.size());
  require(&wanted != &result() || !(buffer.flags() & readOnlyFlags), CL_INVALID_ARG_VALUE,
          "kernel {} writes {}, and the buffer is read-only", name, operand);
}

void Product::checkRoom(size_t index, uint64_t bytes) const {
  const auto &[operand, wanted] = operands[index];
  require(bytes >= wanted.bytes(), CL_INVALID_ARG_VALUE, "{} of kernel {} needs {} bytes, and the buffer has {}",
          operand, name, wanted.bytes(), bytes);
}

void Product::checkLaunch(const KernelInfo &kernel, const driver::Launch &launch) const {
  auto valueOf = [&](size_t index) { return launch.arguments.begin() + kernel.arguments[index].offset; };
  // An address, or an offset in memory that has none.
  auto placeOf = [&](size_t index) {
    const driver::Memory *memory = launch.bindings[index].memory;
    const auto start = read<uint64_t>(valueOf(index));
    require(memory || start, CL_INVALID_KERNEL_ARGS, "{} of kernel {} is null", operands[index].name, name);
    return std::pair(memory && !memory->address() ? memory : nullptr, start);
  };
  const auto [targetSpace, target] = placeOf(operands.size() - 1);
  for (size_t index = 0; index + 1 < operands.size(); ++index) {
    const auto &[operand, tensor] = operands[index];
    const bool isAddend = index == addendIndex;
    if (isGemm() && isZeroFactor(result().type, valueOf(isAddend ? betaIndex : alphaIndex))) continue;
    const auto [space, address] = placeOf(index);
    if (space != targetSpace || (isAddend && address == target && tensor.axes == result().axes)) continue;
    require(!shareBytes(tensor, address, result(), target), CL_MEM_COPY_OVERLAP,
            "kernel {} would overwrite {} while it reads it, since {} overlaps it", name, operand,
            operands.back().name);
  }
}

} // namespace weft
