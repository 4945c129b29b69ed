#include "compiler/common/split_aggregates.h"

#include "compiler/common/ir.h"

#include <map>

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

class MemberFinder {
public:
  /// `path` leads to a member that is no aggregate, and has that `type`.
  Value *find(Value *whole, ArrayRef<unsigned> path, Type *type) {
    if (path.empty()) return whole;
    if (auto *constant = dyn_cast<Constant>(whole))
      return find(constant->getAggregateElement(path.front()), path.drop_front(), type);
    if (auto *insert = dyn_cast<InsertValueInst>(whole))
      return path.take_front(insert->getNumIndices()) == insert->getIndices()
                 ? find(insert->getInsertedValueOperand(), path.drop_front(insert->getNumIndices()), type)
                 : find(insert->getAggregateOperand(), path, type);
    if (auto *extract = dyn_cast<ExtractValueInst>(whole))
      return find(extract->getAggregateOperand(), to_vector(concat<const unsigned>(extract->getIndices(), path)), type);

    Value *&member = known_[{whole, path.vec()}];
    if (member) return member;
    if (auto *argument = dyn_cast<Argument>(whole))
      return member = IRBuilder<>(&*argument->getParent()->front().getFirstNonPHIOrDbgOrAlloca())
                          .CreateExtractValue(whole, path);
    auto *source = cast<Instruction>(whole);
    IRBuilder<> builder(source);
    if (auto *choice = dyn_cast<SelectInst>(source))
      return member = builder.CreateSelect(choice->getCondition(), find(choice->getTrueValue(), path, type),
                                           find(choice->getFalseValue(), path, type));
    if (auto *phi = dyn_cast<PHINode>(source)) {
      PHINode *part = builder.CreatePHI(type, phi->getNumIncomingValues());
      member = part;
      for (const Use &incoming : phi->incoming_values())
        part->addIncoming(find(incoming, path, type), phi->getIncomingBlock(incoming));
      return part;
    }
    builder.SetInsertPoint(source->getNextNode());
    return member = builder.CreateExtractValue(source, path);
  }

private:
  std::map<std::pair<Value *, std::vector<unsigned>>, Value *> known_;
};

} // namespace

void forwardAggregateMembers(Function &function) {
  MemberFinder members;
  for (ExtractValueInst *extract : instructionsOf<ExtractValueInst>(function))
    if (!extract->getType()->isAggregateType())
      extract->replaceAllUsesWith(
          members.find(extract->getAggregateOperand(), extract->getIndices(), extract->getType()));
}

void splitAggregateAccesses(Function &function) {
  SmallVector<Instruction *> work = instructionsOf<Instruction>(function);
  while (!work.empty()) {
    Instruction *next = work.pop_back_val();
    if (isa<LoadInst, StoreInst>(next) && getLoadStoreType(next)->isAggregateType())
      append_range(work, splitIntoMembers(*next));
  }
}

} // namespace weftc
