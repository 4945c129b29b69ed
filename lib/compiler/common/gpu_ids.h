#pragma once

#include "binary/kernel_code.h"

#include <llvm/IR/IRBuilder.h>

namespace weftc {

/// How a GPU's kernel learns its place in the range.
struct GpuIds {
  enum class Register { LocalId, LocalSize, GroupId, GroupCount };

  /// Gives an i32.
  llvm::function_ref<llvm::Value *(llvm::IRBuilder<> &, Register, unsigned axis)> read;
  /// Loads the i64 at that offset of the `abi::GpuLaunch`.
  llvm::function_ref<llvm::Value *(llvm::IRBuilder<> &, size_t offset)> field;
  uint32_t subGroupSize;
};

/// Answers the work-item primitives, and those for a sub-group's width and ids.
void lowerGpuIds(llvm::Function &entry, const weft::Specialization &specialization, const GpuIds &ids);

} // namespace weftc
