#include "compiler/simd/split_aggregates.h"

#include "compiler/common/ir.h"

using namespace llvm;

namespace weftc {
namespace {

/// Returns the accesses to the members, which may be aggregates again.
SmallVector<Instruction *> splitIntoMembers(Instruction &access) {
  IRBuilder<> builder(&access);
  Type *type = getLoadStoreType(&access);
  auto *structure = dyn_cast<StructType>(type);
  const DataLayout &layout = access.getDataLayout();
  auto *store = dyn_cast<StoreInst>(&access);
  SmallVector<Instruction *> pieces;
  Value *loaded = PoisonValue::get(type);
  for (unsigned member : seq<unsigned>(structure ? structure->getNumElements() : type->getArrayNumElements())) {
    Type *memberType = ExtractValueInst::getIndexedType(type, member);
    uint64_t offset = structure ? layout.getStructLayout(structure)->getElementOffset(member)
                                : member * layout.getTypeAllocSize(memberType);
    Value *address = builder.CreateInBoundsPtrAdd(getLoadStorePointerOperand(&access), builder.getInt64(offset));
    Align align = commonAlignment(getLoadStoreAlignment(&access), offset);
    if (store) {
      Value *value = builder.CreateExtractValue(store->getValueOperand(), member);
      pieces.push_back(builder.CreateAlignedStore(value, address, align, access.isVolatile()));
    } else {
      pieces.push_back(builder.CreateAlignedLoad(memberType, address, align, access.isVolatile()));
      loaded = builder.CreateInsertValue(loaded, pieces.back(), member);
    }
  }
  if (!store) access.replaceAllUsesWith(loaded);
  access.eraseFromParent();
  return pieces;
}

} // namespace

void splitAggregateAccesses(Function &function) {
  SmallVector<Instruction *> work = instructionsOf<Instruction>(function);
  while (!work.empty()) {
    Instruction *next = work.pop_back_val();
    if (isa<LoadInst, StoreInst>(next) && getLoadStoreType(next)->isAggregateType())
      append_range(work, splitIntoMembers(*next));
  }
}

} // namespace weftc
