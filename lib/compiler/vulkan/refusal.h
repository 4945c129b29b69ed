#pragma once

#include "compiler/common/compile_error.h"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Instructions.h>

namespace weftc {

/// Fails the build. The line is known if the program was built with -g.
[[noreturn]] inline void refuse(const llvm::Instruction &step) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  const llvm::DILocation *place = step.getDebugLoc().get();
  if (place && place->getLine()) stream << "line " << place->getLine() << ": ";
  stream << "a Vulkan shader cannot express ";
  if (const auto *call = llvm::dyn_cast<llvm::CallInst>(&step))
    stream << "a call of '" << call->getCalledOperand()->getName() << "'";
  else
    stream << "'" << step.getOpcodeName() << "' of the type " << *step.getType();
  throw CompileError(text);
}

} // namespace weftc
