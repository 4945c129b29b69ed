#include "CL/core/built_in/source.h"

#include "CL/core/built_in/tiling.h"

#include <fmt/format.h>

namespace weft {
namespace {

// The build makes a string literal of each file.
constexpr std::string_view commonText =
#include "product.cl.inc"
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
constexpr std::string_view slicesText =
#include "slices.cl.inc"
    ;
constexpr std::string_view vectorsText =
#include "vectors.cl.inc"
    ;

std::string textOf(Tiling::Kernel kernel) {
  using enum Tiling::Kernel;
  if (kernel == Cpu || kernel == Row)
    return fmt::format("{}{}{}", commonText, vectorsText, kernel == Row ? rowText : cpuText);
  return fmt::format("{}{}{}", commonText, slicesText, kernel == Gpu ? gpuText : tensorCoresText);
}

/// How a type of element appears in product.cl.
struct Spelling {
  const char *stored, *format, *factor, *sum;
};

Spelling spellingOf(cl_tensor_datatype_exp type) {
  switch (type) {
  case CL_TENSOR_DTYPE_FP16_EXP: return {"half", "HALF", "float", "float"};
  case CL_TENSOR_DTYPE_BFLOAT16_EXP: return {"ushort", "BFLOAT", "float", "float"};
  case CL_TENSOR_DTYPE_FP32_EXP: return {"float", "REAL", "float", "float"};
  case CL_TENSOR_DTYPE_FP64_EXP: return {"double", "REAL", "double", "double"};
  // Unsigned sums wrap.
  case CL_TENSOR_DTYPE_INT8_EXP: return {"char", "INTEGER", "int", "uint"};
  case CL_TENSOR_DTYPE_UINT8_EXP: return {"uchar", "INTEGER", "int", "uint"};
  default: return {"int", "INTEGER", "int", "uint"};
  }
}

/// Macros that hold for one kernel.
class Macros {
public:
  template <class Value> void define(std::string_view name, const Value &value) {
    before_ += fmt::format("#define {} {}\n", name, value);
    after_ += fmt::format("#undef {}\n", name);
  }

  void defineStrides(std::string_view name, const Matrices &matrices) {
    define(fmt::format("{}_BATCH", name), matrices.batch.stride);
    define(fmt::format("{}_ROW", name), matrices.rows.stride);
    define(fmt::format("{}_COLUMN", name), matrices.columns.stride);
  }

  std::string around(const std::string &text) const { return before_ + text + after_; }

private:
  std::string before_, after_;
};

/// Kernels write along rows, so a column-major result is computed as its transpose, from the operands in reverse.
bool isReversed(const Matrices &c) {
  return c.rows.size > 1 && (c.columns.size == 1 || c.rows.stride < c.columns.stride);
}

ProductShape shapeOf(const Product &product) {
  Matrices a = product.a(), b = product.b(), c = Matrices::of(product.result());
  Matrices addend = Matrices::of(product.operands[Product::addendIndex].tensor);
  cl_tensor_datatype_exp input = product.operands[0].tensor.type;
  if (!isReversed(c)) return {a, b, addend, c, input};
  return {b.transposed(), a.transposed(), addend.transposed(), c.transposed(), input};
}

Macros describe(const Product &product, const ProductShape &shape) {
  Macros macros;
  Spelling input = spellingOf(product.operands[0].tensor.type), output = spellingOf(product.result().type);
  macros.define("Input", input.stored);
  macros.define("INPUT", input.format);
  macros.define("Output", output.stored);
  macros.define("OUTPUT", output.format);
  macros.define("Factor", output.factor);
  macros.define("Sum", output.sum);
  bool isSmall = std::ranges::all_of(product.operands, [](const Product::Operand &operand) {
    return operand.tensor.bytes() < 1 << 30 && std::ranges::max(operand.tensor.shape()) < 1 << 30;
  });
  macros.define("Index", isSmall ? "int" : "long");
  macros.define("IS_GEMM", int{product.isGemm()});
  macros.define("IS_REVERSED", int{isReversed(Matrices::of(product.result()))});
  macros.define("ROWS", shape.c.rows.size);
  macros.define("COLUMNS", shape.c.columns.size);
  macros.define("DEPTH", shape.a.columns.size);
  macros.defineStrides("A", shape.a);
  macros.defineStrides("B", shape.b);
  macros.defineStrides("ADDEND", shape.addend);
  macros.defineStrides("C", shape.c);
  return macros;
}

} // namespace

ProductSource generateSource(const std::vector<Product> &products, const driver::Capabilities &device) {
  ProductSource source;
  for (const Product &product : products) {
    ProductShape shape = shapeOf(product);
    Tiling tiling = chooseTiling(shape, device);
    Macros macros = describe(product, shape);
    macros.define("NUMBER", source.ranges.size());
    for (auto [name, value] : tiling.macros) macros.define(name, value);
    source.text += macros.around(textOf(tiling.kernel));
    source.ranges.push_back(tiling.range);
  }
  return source;
}

} // namespace weft
