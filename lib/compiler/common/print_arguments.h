#pragma once

#include <llvm/IR/IRBuilder.h>

namespace weftc {

/// Writes `value` as an `abi::PrintArgument`, and nothing beyond the value's last byte.
void storePrintArgument(llvm::IRBuilderBase &builder, llvm::Value *record, llvm::Value *value);

} // namespace weftc
