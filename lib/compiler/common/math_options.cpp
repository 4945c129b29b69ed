#include "compiler/common/math_options.h"

#include <llvm/ADT/SmallVectorExtras.h>

using namespace llvm;

namespace weftc {

void recordMathOptions(Module &module, ArrayRef<std::string> options) {
  for (Function &function : module.getFunctionDefs())
    for (StringRef option : options) function.addFnAttr(option);
}

SmallVector<StringRef> commonMathOptions(const Module &module) {
  return filter_to_vector(mathOptions, [&](StringRef option) {
    return all_of(module.getFunctionDefs(), [&](const Function &function) { return function.hasFnAttribute(option); });
  });
}

bool hasUnsafeMath(const Module &module) {
  auto options = commonMathOptions(module);
  return is_contained(options, relaxedMathOption) || is_contained(options, unsafeMathOption);
}

bool mayFlushDenormals(const Module &module) {
  return hasUnsafeMath(module) || is_contained(commonMathOptions(module), flushDenormalsOption);
}

} // namespace weftc
