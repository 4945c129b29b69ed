#include "compiler/simd/parts.h"

using namespace llvm;

namespace weftc {
namespace {

bool hasMembers(const Type *type) { return type->isAggregateType() || type->isVectorTy(); }

unsigned memberCount(const Type *type) {
  if (const auto *vector = dyn_cast<FixedVectorType>(type)) return vector->getNumElements();
  return type->isArrayTy() ? type->getArrayNumElements() : type->getStructNumElements();
}

Type *memberType(Type *type, unsigned member) { return GetElementPtrInst::getTypeAtIndex(type, member); }

unsigned partCount(Type *type) { return partTypes(type).size(); }

} // namespace

SmallVector<Type *, 4> partTypes(Type *type) {
  if (type->isVoidTy()) return {};
  if (!hasMembers(type)) return {type};
  SmallVector<Type *, 4> parts;
  for (unsigned member : seq(memberCount(type))) append_range(parts, partTypes(memberType(type, member)));
  return parts;
}

unsigned partsBefore(Type *aggregate, ArrayRef<unsigned> indices) {
  unsigned count = 0;
  for (unsigned index : indices) {
    for (unsigned member : seq(index)) count += partCount(memberType(aggregate, member));
    aggregate = memberType(aggregate, index);
  }
  return count;
}

Constant *partOfConstant(Constant *whole, unsigned part) {
  if (!hasMembers(whole->getType())) return whole;
  for (unsigned member = 0;; member++) {
    unsigned count = partCount(memberType(whole->getType(), member));
    if (part < count) return partOfConstant(whole->getAggregateElement(member), part);
    part -= count;
  }
}

Parts splitIntoParts(IRBuilderBase &builder, Value *whole) {
  Type *type = whole->getType();
  if (!hasMembers(type)) return {whole};
  Parts parts;
  for (unsigned member : seq(memberCount(type)))
    append_range(parts, splitIntoParts(builder, type->isVectorTy() ? builder.CreateExtractElement(whole, member)
                                                                   : builder.CreateExtractValue(whole, member)));
  return parts;
}

Value *joinParts(IRBuilderBase &builder, Type *type, ArrayRef<Value *> parts) {
  if (!hasMembers(type)) return parts.front();
  Value *whole = PoisonValue::get(type);
  for (unsigned member : seq(memberCount(type))) {
    Value *piece = joinParts(builder, memberType(type, member), parts);
    parts = parts.drop_front(partCount(piece->getType()));
    whole = type->isVectorTy() ? builder.CreateInsertElement(whole, piece, member)
                               : builder.CreateInsertValue(whole, piece, member);
  }
  return whole;
}

} // namespace weftc
