#pragma once

#include <llvm/IR/IRBuilder.h>

namespace weftc {

/// The `float` angle less a whole number of turns. A GPU's sine and cosine are only accurate between -pi and pi.
llvm::Value *withinOneTurn(llvm::IRBuilderBase &builder, llvm::Value *angle);

} // namespace weftc
