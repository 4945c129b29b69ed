// gemm_exp and matmul_exp, as cl_exp_defined_builtin_kernels defines them.
#pragma once

#include "CL/core/tensor.h"
#include "binary/module.h"
#include "devices/capabilities.h"
#include "devices/command.h"

namespace weft {

class MemoryObject;

/// What CL_DEVICE_BUILT_IN_KERNELS lists.
std::vector<driver::Feature> builtInKernels();

/// A batch of matrices.
struct Matrices {
  Tensor::Axis batch, rows, columns;

  /// Of a tensor of rank 2 or 3.
  static Matrices of(const Tensor &tensor, bool isTransposed = false);
  Matrices transposed() const { return {batch, columns, rows}; }
};

/// A kernel with checked attributes. Its arguments are the operands and then, for gemm_exp, alpha and beta.
struct Product {
  struct Operand {
    const char *name;
    Tensor tensor;
  };

  /// Alpha or beta as the kernel takes it: a `float` for the 16-bit types, and otherwise an element of the result.
  using Factor = cl_tensor_datatype_value_exp;

  static constexpr size_t addendIndex = 2, alphaIndex = 4, betaIndex = 5;

  std::string name;
  std::vector<Operand> operands; ///< a, b, c_in for gemm_exp, and the result.
  bool transposesA = false, transposesB = false;
  Factor alpha{}, beta{};
  float allowedError = 0; ///< Relative. Zero unless the application has named one.

  bool isGemm() const { return operands.size() == alphaIndex; }
  const Tensor &result() const { return operands.back().tensor; }
  Matrices a() const { return Matrices::of(operands[0].tensor, transposesA); }
  Matrices b() const { return Matrices::of(operands[1].tensor, transposesB); }

  bool runsOn(const driver::Capabilities &device) const;

  /// From the application's bytes. Throws if their size fits no form of a factor.
  Factor factor(size_t size, const void *value) const;

  /// Throws unless the buffer can be that operand.
  void checkOperand(size_t index, const MemoryObject &buffer) const;
  /// The same for a pointer with that many bytes behind it.
  void checkRoom(size_t index, uint64_t bytes) const;
  /// Throws if an operand that the launch uses is null, or if the result would overwrite an input.
  void checkLaunch(const KernelInfo &kernel, const driver::Launch &launch) const;
};

} // namespace weft
