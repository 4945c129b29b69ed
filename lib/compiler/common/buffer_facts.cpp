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

/// In place of an argument: for the program's variables, and for a choice between arguments.
constexpr int64_t anyBuffer = -1;

bool isInvariantLoad(const Value *value) {
  return isa<LoadInst>(value) && cast<LoadInst>(value)->hasMetadata(LLVMContext::MD_invariant_load);
}

/// If `object` leads into the buffer of an argument, the offset of that argument among all.
std::optional<int64_t> argumentOf(const Value *object) {
  const auto *load = dyn_cast<LoadInst>(object);
  if (!load || memoryOf(load) != GlobalSpace) return std::nullopt;
  if (const MDNode *origin = load->getMetadata(originMetadata))
    return mdconst::extract<ConstantInt>(origin->getOperand(0))->getSExtValue();
  if (!isInvariantLoad(load)) return std::nullopt;
  int64_t offset = 0;
  const Value *block = GetPointerBaseWithConstantOffset(load->getPointerOperand(), offset, load->getDataLayout());
  // The address of an argument may itself have been saved at a barrier and loaded again.
  return isInvariantLoad(block) ? offset : anyBuffer;
}

const Function &functionOf(const Value *object) { return *cast<LoadInst>(object)->getFunction(); }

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
    if (!table) return argumentOf(object) && functionOf(object).hasFnAttribute(smallAttribute);
    return table->getDataLayout().getTypeAllocSize(table->getValueType()) <= weft::smallBufferLimit;
  });
}

bool areInDifferentObjects(const Value *first, const Value *second) {
  if (memoryOf(first) != memoryOf(second)) return memoryOf(first) != GenericSpace && memoryOf(second) != GenericSpace;
  const Value *object = getUnderlyingObject(first);
  std::optional<int64_t> a = argumentOf(object), b = argumentOf(getUnderlyingObject(second));
  // There may be several loads of one argument.
  if (!a || !b || a == b || a == anyBuffer || b == anyBuffer || !functionOf(object).hasFnAttribute(overlapAttribute))
    return false;
  uint64_t overlapping = functionOf(object).getFnAttributeAsParsedInteger(overlapAttribute);
  return !(overlapping & weft::argumentBit(*a)) || !(overlapping & weft::argumentBit(*b));
}

MDNode *describeOrigin(const Value *pointer) {
  if (!pointer->getType()->isPointerTy()) return nullptr;
  SmallVector<const Value *> objects;
  getUnderlyingObjects(pointer, objects);
  std::optional<int64_t> argument = objects.empty() ? std::nullopt : argumentOf(objects[0]);
  if (!argument || any_of(objects, [&](const Value *object) { return argumentOf(object) != argument; })) return nullptr;
  Constant *number = ConstantInt::getSigned(Type::getInt64Ty(pointer->getContext()), *argument);
  return MDNode::get(pointer->getContext(), ConstantAsMetadata::get(number));
}

} // namespace weftc
