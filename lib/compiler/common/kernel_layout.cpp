#include "compiler/common/kernel_layout.h"

#include "binary/launch_abi.h"

#include <llvm/IR/Module.h>

using namespace llvm;

namespace weftc {

SmallVector<ArgumentSlot> argumentSlots(const Function &kernel) {
  SmallVector<ArgumentSlot> slots;
  uint32_t end = 0;
  for (const Argument &argument : kernel.args()) {
    Type *type = argument.hasByValAttr() ? argument.getParamByValType() : argument.getType();
    uint32_t size = kernel.getDataLayout().getTypeAllocSize(type);
    slots.push_back({static_cast<uint32_t>(alignTo(end, 8)), size});
    end = slots.back().offset + size;
  }
  return slots;
}

uint64_t localFootprint(const GlobalVariable &variable) {
  return alignTo(variable.getDataLayout().getTypeAllocSize(variable.getValueType()), weft::abi::alignment);
}

} // namespace weftc
