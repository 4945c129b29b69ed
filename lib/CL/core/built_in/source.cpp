#include "CL/core/built_in/source.h"

#include "CL/core/built_in/tiling.h"

#include <fmt/ranges.h>

#include <bit>

namespace weft {
namespace {

// The build makes a string literal of each file.
constexpr std::string_view commonText =
#include "product.cl.inc"
    ;
constexpr std::string_view panelsText =
#include "panels.cl.inc"
    ;
constexpr std::string_view elementsText =
#include "panels_of_elements.cl.inc"
    ;
constexpr std::string_view wordsText =
#include "panels_of_words.cl.inc"
    ;
constexpr std::string_view cpuText =
#include "product_cpu.cl.inc"
    ;
constexpr std::string_view gpuText =
#include "product_gpu.cl.inc"
    ;
constexpr std::string_view rowText =
#include "product_row.cl.inc"
    ;
constexpr std::string_view tensorCoresText =
#include "product_tensor_cores.cl.inc"
    ;
constexpr std::string_view warpgroupsText =
#include "product_warpgroups.cl.inc"
    ;
constexpr std::string_view slicesText =
#include "slices.cl.inc"
    ;
constexpr std::string_view asyncCopiesText =
#include "slices_by_async_copies.cl.inc"
    ;
constexpr std::string_view registersText =
#include "slices_through_registers.cl.inc"
    ;
constexpr std::string_view vectorsText =
#include "vectors.cl.inc"
    ;

std::string textOf(const Tiling &tiling) {
  using enum Tiling::Kernel;
  const Tiling::Kernel kernel = tiling.kernel;
  if (kernel == Row) return fmt::format("{}{}{}", commonText, vectorsText, rowText);
  if (kernel == Cpu || kernel == CpuWords)
    return fmt::format("{}{}{}{}{}", commonText, vectorsText, panelsText, kernel == Cpu ? elementsText : wordsText,
                       cpuText);
  return fmt::format("{}{}{}{}", commonText, slicesText, tiling.copiesAsynchronously ? asyncCopiesText : registersText,
                     kernel == Gpu           ? gpuText
                     : kernel == TensorCores ? tensorCoresText
                                             : warpgroupsText);
}

/// How a type of element appears in product.cl.
struct Spelling {
  const char *stored, *format, *factor, *sum;
  const char *signs = ""; ///< In the names of the primitives that multiply words.
};

Spelling spellingOf(cl_tensor_datatype_exp type) {
  switch (type) {
  case CL_TENSOR_DTYPE_FP16_EXP: return {"half", "HALF", "float", "float"};
  case CL_TENSOR_DTYPE_BFLOAT16_EXP: return {"ushort", "BFLOAT", "float", "float", "bf"};
  case CL_TENSOR_DTYPE_FP32_EXP: return {"float", "REAL", "float", "float"};
  case CL_TENSOR_DTYPE_FP64_EXP: return {"double", "REAL", "double", "double"};
  // Unsigned sums wrap.
  case CL_TENSOR_DTYPE_INT8_EXP: return {"char", "INTEGER", "int", "uint", "ss"};
  case CL_TENSOR_DTYPE_UINT8_EXP: return {"uchar", "INTEGER", "int", "uint", "uu"};
  default: return {"int", "INTEGER", "int", "uint"};
  }
}

/// Kernels write along rows, so a column-major result is computed as its transpose, from the operands in reverse.
bool isReversed(const Matrices &c) {
  return c.rows.size > 1 && (c.columns.size == 1 || c.rows.stride < c.columns.stride);
}

ProductShape shapeOf(const Product &product) {
  Matrices a = product.a(), b = product.b(), c = Matrices::of(product.result());
  Matrices addend = Matrices::of(product.operands[Product::addendIndex].tensor);
  cl_tensor_datatype_exp input = product.operands[0].tensor.type;
  if (!isReversed(c)) return {a, b, addend, c, input, product.allowedError};
  return {b.transposed(), a.transposed(), addend.transposed(), c.transposed(), input, product.allowedError};
}

std::string macrosOf(const Product &product, const Tiling &tiling, const driver::Capabilities &device) {
  std::string text;
  auto define = [&](const char *name, const auto &value) { text += fmt::format("#define {} {}\n", name, value); };
  Spelling input = spellingOf(product.operands[0].tensor.type), output = spellingOf(product.result().type);
  define("Input", input.stored);
  define("Bits", elementType(product.operands[0].tensor.type).bits == 16 ? "ushort" : "uint");
  define("INPUT", input.format);
  define("SIGNS", input.signs);
  define("Output", output.stored);
  define("OUTPUT", output.format);
  define("Factor", output.factor);
  define("Sum", output.sum);
  bool isSmall = std::ranges::all_of(product.operands, [](const Product::Operand &operand) {
    return operand.tensor.bytes() < 1 << 30 && std::ranges::max(operand.tensor.shape()) < 1 << 30;
  });
  // Only a GPU gains from 32-bit offsets.
  define("Index", isSmall && !(device.type & CL_DEVICE_TYPE_CPU) ? "int" : "long");
  define("IS_GEMM", int{product.isGemm()});
  for (auto [name, value] : tiling.macros) define(name, value);
  return text;
}

ShapeArgument::Strides stridesOf(const Matrices &matrices) {
  return {matrices.batch.stride, matrices.rows.stride, matrices.columns.stride};
}

} // namespace

std::string ProductPlan::fixedSource() const {
  auto members = std::bit_cast<std::array<uint64_t, sizeof shape / sizeof(uint64_t)>>(shape);
  return fmt::format("#define FIXED_SHAPE {}\n{}", fmt::join(members, ", "), source);
}

ProductPlan planProduct(const Product &product, const driver::Capabilities &device) {
  const ProductShape shape = shapeOf(product);
  const Tiling tiling = chooseTiling(shape, device);
  const auto [batch, rows, columns] = shape.c;
  return {.source = macrosOf(product, tiling, device) + textOf(tiling),
          .range = {.dimensions = 3,
                    .global = {divideUp(rows.size, tiling.blockRows) * tiling.items,
                               divideUp(columns.size, tiling.blockColumns), batch.size},
                    .local = {tiling.items, 1, 1}},
          .shape = {rows.size, columns.size, shape.a.columns.size, stridesOf(shape.a), stridesOf(shape.b),
                    stridesOf(shape.addend), stridesOf(shape.c), tiling.blockRows, tiling.blockColumns,
                    tiling.blockDepth, isReversed(Matrices::of(product.result()))},
          .gainsFromFixedShape = tiling.gainsFromFixedShape};
}

} // namespace weft
