#include "compiler/spirv/repair/repair.h"

#include "compiler/spirv/repair/aliases.h"
#include "compiler/spirv/repair/interfaces.h"
#include "compiler/spirv/repair/layout.h"
#include "compiler/spirv/repair/operations.h"

namespace weftc {

std::vector<uint32_t> repairSpirv(llvm::ArrayRef<uint32_t> module) {
  // With the blocks in order, each value is defined before the operations that use it.
  std::vector<uint32_t> words = replaceClockReads(repairPhis(removeAliases(repairLayout(module))));
  raiseVersionForSelects(words);
  // Last, since what an interface must list depends on the version, which may have been raised.
  return repairInterfaces(words);
}

} // namespace weftc
