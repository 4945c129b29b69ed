#include "compiler/common/buffer_facts.h"

#include "binary/kernel_code.h"
#include "compiler/common/ir.h"

#include <llvm/Analysis/ValueTracking.h>

using namespace llvm;

namespace weftc {
namespace {

constexpr StringRef smallAttribute = "weft.small-buffers", overlapAttribute = "weft.overlapping-arguments";

/// One buffer may be passed as both global and constant.
unsigned memoryOf(const Value *pointer) {
  unsigned space = pointer->getType()->getPointerAddressSpace();
  return space == ConstantSpace ? GlobalSpace : space;
}

/// The load that `object` is, if it is the address of a buffer of which `fact` holds.
const LoadInst *asBuffer(const Value *object, StringRef fact) {
  const auto *load = dyn_cast<LoadInst>(object);
  bool isBuffer = load && load->hasMetadata(LLVMContext::MD_invariant_load) && memoryOf(load) == GlobalSpace;
  return isBuffer && load->getFunction()->hasFnAttribute(fact) ? load : nullptr;
}

} // namespace

void recordBufferFacts(Function &function, const weft::Specialization &specialization) {
  if (specialization.smallBuffers) function.addFnAttr(smallAttribute);
  function.addFnAttr(overlapAttribute, std::to_string(specialization.overlappingArguments));
}

bool isInSmallObject(const Value *pointer) {
  if (memoryOf(pointer) == LocalSpace) return true;
  SmallVector<const Value *> objects;
  getUnderlyingObjects(pointer, objects);
  return all_of(objects, [](const Value *object) {
    const auto *table = dyn_cast<GlobalVariable>(object);
    if (!table) return asBuffer(object, smallAttribute) != nullptr;
    return table->getDataLayout().getTypeAllocSize(table->getValueType()) <= weft::smallBufferLimit;
  });
}

bool areInDifferentObjects(const Value *first, const Value *second) {
  if (memoryOf(first) != memoryOf(second)) return memoryOf(first) != GenericSpace && memoryOf(second) != GenericSpace;
  const LoadInst *a = asBuffer(getUnderlyingObject(first), overlapAttribute),
                 *b = asBuffer(getUnderlyingObject(second), overlapAttribute);
  if (!a || !b) return false;
  int64_t offsetOfA = 0, offsetOfB = 0;
  const Value *block = GetPointerBaseWithConstantOffset(a->getPointerOperand(), offsetOfA, a->getDataLayout());
  // There may be several loads of one argument.
  if (block != GetPointerBaseWithConstantOffset(b->getPointerOperand(), offsetOfB, a->getDataLayout()) ||
      offsetOfA == offsetOfB)
    return false;
  uint64_t overlapping = a->getFunction()->getFnAttributeAsParsedInteger(overlapAttribute);
  return !(overlapping & weft::argumentBit(offsetOfA)) || !(overlapping & weft::argumentBit(offsetOfB));
}

} // namespace weftc
