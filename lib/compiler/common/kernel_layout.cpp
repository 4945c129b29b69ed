#include "compiler/common/kernel_layout.h"

#include "binary/kernel_code.h"
#include "compiler/common/compile_error.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace weftc {

SmallVector<ArgumentSlot> argumentSlots(const Function &kernel) {
  SmallVector<ArgumentSlot> slots;
  uint64_t end = 0;
  for (const Argument &argument : kernel.args()) {
    Type *type = argument.hasByValAttr() ? argument.getParamByValType() : argument.getType();
    uint64_t offset = alignTo(end, 8), size = kernel.getDataLayout().getTypeAllocSize(type);
    end = offset + size;
    if (end > UINT32_MAX) throw CompileError("the arguments of kernel '" + kernel.getName() + "' take more than 4 GiB");
    slots.push_back({static_cast<uint32_t>(offset), static_cast<uint32_t>(size)});
  }
  return slots;
}

uint32_t requiredSubGroupSize(const Function &kernel) {
  MDNode *attribute = kernel.getMetadata("intel_reqd_sub_group_size");
  if (!attribute) return 0;
  const uint32_t size = mdconst::extract<ConstantInt>(attribute->getOperand(0))->getZExtValue();
  // A vendor's compiler, which gets the source, knows its own sizes.
  if (!is_contained(weft::subGroupSizes, size) && !kernel.getParent()->getNamedMetadata(sourcesMetadata))
    throw CompileError("kernel '" + kernel.getName() + "' requires sub-groups of " + Twine(size) +
                       ", which the device does not have");
  return size;
}

uint64_t localFootprint(const GlobalVariable &variable) {
  return alignTo(variable.getDataLayout().getTypeAllocSize(variable.getValueType()), weft::abi::alignment);
}

} // namespace weftc
