#include "compiler/simd/wide_values.h"

using namespace llvm;

namespace weftc {

bool isAllTrue(const Value *condition) {
  const auto *constant = dyn_cast<Constant>(condition);
  return constant && constant->isAllOnesValue();
}

SmallVector<Instance> WideValues::instances(Dependence dependence) const {
  SmallVector<Instance> all;
  for (unsigned row = 0; row < (dependence & OnY ? tile.rows : 1); row++)
    for (unsigned column = 0; column < (dependence & OnX ? tile.columns : 1); column++) all.push_back({column, row});
  return all;
}

void WideValues::define(const Value *value, ArrayRef<Value *> parts) { values_[value].emplace_back(parts); }

Value *WideValues::get(Value *value, Instance instance, unsigned part) const {
  auto found = values_.find(value);
  if (found == values_.end()) return isa<Constant>(value) ? partOfConstant(cast<Constant>(value), part) : value;
  Dependence own = dependence(value);
  unsigned index = own & OnY ? instance.row : 0;
  if (own & OnX) index = index * tile.columns + instance.column;
  return found->second[index][part];
}

Value *WideValues::vector(Value *value, Instance instance, unsigned part) {
  Value *own = get(value, instance, part);
  return dependence(value) & OnX ? own : builder.CreateVectorSplat(tile.lanes, own);
}

Value *WideValues::operand(Value *value, Instance instance, Dependence user, unsigned part) {
  return user & OnX ? vector(value, instance, part) : get(value, instance, part);
}

Value *WideValues::anyOf(Value *condition, Instance instance, Dependence dependence) {
  auto merged = static_cast<Dependence>(this->dependence(condition) & ~dependence);
  Value *result = nullptr;
  for (Instance other : instances(merged)) {
    Value *next =
        get(condition, {merged & OnX ? other.column : instance.column, merged & OnY ? other.row : instance.row});
    result = result ? builder.CreateOr(result, next) : next;
  }
  if (merged & OnX) return builder.CreateIsNotNull(bits(result));
  return dependence & OnX && !result->getType()->isVectorTy() ? builder.CreateVectorSplat(tile.lanes, result) : result;
}

Value *WideValues::active(Instance instance, Dependence dependence) {
  unsigned distinct = this->dependence(mask) & dependence & (tile.rows > 1 ? OnBoth : OnX);
  return anyOf(distinct ? mask : builder.getTrue(), instance, dependence);
}

Value *WideValues::bits(Value *conditions) { return builder.CreateBitCast(conditions, builder.getIntNTy(tile.lanes)); }

Constant *WideValues::sequence(Type *type, int64_t first, int64_t step) const {
  SmallVector<Constant *, 16> elements;
  for (int64_t lane = 0; lane < tile.lanes; lane++)
    elements.push_back(ConstantInt::getSigned(type, first + lane * step));
  return ConstantVector::get(elements);
}

AllocaInst *WideValues::temporary(Type *type) {
  BasicBlock &entry = builder.GetInsertBlock()->getParent()->front();
  return IRBuilder<>(&entry, entry.begin()).CreateAlloca(type);
}

BasicBlock *WideValues::newBlock() {
  BasicBlock *current = builder.GetInsertBlock();
  return BasicBlock::Create(builder.getContext(), "", current->getParent(), current->getNextNode());
}

} // namespace weftc
