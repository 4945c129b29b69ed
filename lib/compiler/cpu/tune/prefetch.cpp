#include "compiler/cpu/tune/prefetch.h"

#include "compiler/common/ir.h"
#include "compiler/cpu/lower/item_function.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>

#include <set>

using namespace llvm;

namespace weftc {
namespace {

constexpr unsigned groupsAhead = 2;

/// Of a vector that lies in a buffer, as a whole or under a mask.
Value *vectorAddress(Instruction &access) {
  Value *address = nullptr;
  if (isa<LoadInst, StoreInst>(access) && getLoadStoreType(&access)->isVectorTy() &&
      getLoadStoreType(&access)->getPrimitiveSizeInBits() >= 64)
    address = getLoadStorePointerOperand(&access);
  else if (auto *call = dyn_cast<IntrinsicInst>(&access); call && call->getIntrinsicID() == Intrinsic::masked_load)
    address = call->getArgOperand(0);
  return address && address->getType()->getPointerAddressSpace() == GlobalSpace ? address : nullptr;
}

bool isArithmetic(const Value *value) {
  return isa<BinaryOperator, CastInst, GetElementPtrInst, FreezeInst, MinMaxIntrinsic>(value) &&
         !value->getType()->isVectorTy() && !cast<Instruction>(value)->isIntDivRem();
}

/// Computes addresses as they will be in a later group. Only arithmetic on the group's id is followed. All else is
/// taken to stay as it is, which can only make a prefetch useless.
class Forecast {
public:
  explicit Forecast(Value *group) : group_(group) {}

  /// The accesses are those of one block, in order.
  void prefetch(Instruction &access, Value *address) {
    const DataLayout &layout = access.getDataLayout();
    APInt offset(64, 0);
    Value *base = address->stripAndAccumulateConstantOffsets(layout, offset, true);
    int64_t line = offset.getSExtValue() & -cacheLineBytes;
    IRBuilder<> builder(&access);
    Value *ahead = later(builder, base);
    if (ahead == base || !lines_.emplace(base, line).second) return;
    createPrefetch(builder, builder.CreatePtrAdd(ahead, builder.getInt(offset)));
  }

private:
  Value *later(IRBuilder<> &builder, Value *value) {
    if (Value *known = later_.lookup(value)) return known;
    if (value == group_) return later_[value] = builder.CreateAdd(value, builder.getInt64(groupsAhead));
    if (!isArithmetic(value)) return value;
    auto *original = cast<Instruction>(value);
    SmallVector<Value *, 4> operands;
    for (Value *operand : original->operand_values()) operands.push_back(later(builder, operand));
    if (equal(operands, original->operand_values())) return later_[value] = value;
    Instruction *copy = original->clone();
    copy->dropPoisonGeneratingAnnotations();
    for (auto [index, operand] : enumerate(operands)) copy->setOperand(index, operand);
    return later_[value] = builder.Insert(copy);
  }

  Value *group_;
  DenseMap<Value *, Value *> later_;
  std::set<std::pair<Value *, int64_t>> lines_;
};

} // namespace

void prefetchLaterGroups(Function &region) {
  DominatorTree dominators(region);
  LoopInfo loops(dominators);
  for (BasicBlock &block : region) {
    if (loops.getLoopFor(&block)) continue;
    Forecast forecast(region.getArg(GroupParameter));
    for (Instruction &access : block)
      if (Value *address = vectorAddress(access);
          address && sourcesOf(address, isArithmetic).contains(region.getArg(IdParameter + 1)))
        forecast.prefetch(access, address);
  }
}

} // namespace weftc
