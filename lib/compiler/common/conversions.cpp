#include "compiler/common/conversions.h"

#include "compiler/common/ir.h"

using namespace llvm;

namespace weftc {

void defineConversions(Function &function) {
  for (CastInst *conversion : instructionsOf<CastInst>(function)) {
    if (!isa<FPToSIInst, FPToUIInst>(conversion)) continue;
    Value *defined = IRBuilder<>(conversion->getNextNode()).CreateFreeze(conversion);
    conversion->replaceUsesWithIf(defined, [&](Use &use) { return use.getUser() != defined; });
  }
}

} // namespace weftc
