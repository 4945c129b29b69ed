#pragma once

#include <llvm/IR/IRBuilder.h>

namespace weftc {

/// Writes `value` as an `abi::PrintArgument`, and nothing beyond the value's last byte.
void storePrintArgument(llvm::IRBuilderBase &builder, llvm::Value *record, llvm::Value *value);

/// For a GPU, whose host formats the records once the kernel has ended. `records` loads `abi::GpuLaunch::printRecords`.
void lowerPrintCallsToRecords(llvm::Function &entry, llvm::function_ref<llvm::Value *(llvm::IRBuilderBase &)> records);

} // namespace weftc
