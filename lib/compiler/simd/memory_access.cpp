#include "compiler/simd/memory_access.h"

#include "compiler/common/buffer_facts.h"

using namespace llvm;

namespace weftc {

bool hasRegularType(const Instruction &access) {
  Type *type = getLoadStoreType(&access);
  const DataLayout &layout = access.getDataLayout();
  return !type->isAggregateType() && layout.typeSizeEqualsStoreSize(type->getScalarType()) &&
         layout.getTypeStoreSize(type) <= maxRecordBytes;
}

MemoryAccess::MemoryAccess(Instruction &access) : instruction(&access) {
  if (!isa<LoadInst, StoreInst>(access) || access.isVolatile() || access.isAtomic()) return;
  pointer = getLoadStorePointerOperand(&access);
  bytes = access.getDataLayout().getTypeStoreSize(getLoadStoreType(&access));
  address = sumOfIndices(access);
  auto isWide = [](const Value *index) { return index->getType()->getScalarSizeInBits() >= 32; };
  if (isInSmallObject(pointer) && all_of(address.terms.keys(), isWide))
    expandIndices(address, [](const Value *) { return true; });
  family.assign(address.terms.begin(), address.terms.end());
  std::ranges::sort(family);
  family.emplace_back(address.start, 1);
}

bool MemoryAccess::conflictsWith(const MemoryAccess &other) const {
  if (!instruction->mayWriteToMemory() && !other.instruction->mayWriteToMemory()) return false;
  if (!other.pointer) return true;
  if (family != other.family) return !areInDifferentObjects(pointer, other.pointer);
  return address.constant < other.address.constant + other.bytes && other.address.constant < address.constant + bytes;
}

} // namespace weftc
