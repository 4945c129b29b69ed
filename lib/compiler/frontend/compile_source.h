#pragma once

#include "binary/compiler_protocol.h"

#include <llvm/IR/Module.h>

namespace weftc {

/// Runs Clang, and gives `reply` its log, dependencies and repeatability. Returns unoptimised IR for a SPIR triple, or
/// null if the log holds errors.
std::unique_ptr<llvm::Module> compileSource(const weft::CompileRequest &request, llvm::LLVMContext &context,
                                            weft::Reply &reply);

} // namespace weftc
