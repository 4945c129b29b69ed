#include "compiler/simd/joined_indices.h"

#include "compiler/common/ir.h"
#include "compiler/simd/narrow_addresses.h"

#include <llvm/IR/PatternMatch.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace weftc {
namespace {

/// A value `whole` with `row * length + column == whole`, as a 64-bit index. Null if there is none.
Value *joinedIndex(IRBuilder<> &builder, Value *row, Value *column, int64_t length) {
  Value *whole = nullptr;
  auto size = m_SpecificInt(length);
  if (match(row, m_CombineOr(m_SExtLike(m_SDiv(m_Value(whole), size)), m_SDiv(m_Value(whole), size))) &&
      match(column, m_CombineOr(m_SExtLike(m_SRem(m_Specific(whole), size)), m_SRem(m_Specific(whole), size))))
    return builder.CreateSExt(whole, builder.getInt64Ty());
  bool isSplit = isPowerOf2_64(length)
                     ? match(row, m_ZExtOrSelf(m_LShr(m_Value(whole), m_SpecificInt(Log2_64(length))))) &&
                           match(column, m_ZExtOrSelf(m_And(m_Specific(whole), m_SpecificInt(length - 1))))
                     : match(row, m_ZExtOrSelf(m_UDiv(m_Value(whole), size))) &&
                           match(column, m_ZExtOrSelf(m_URem(m_Specific(whole), size)));
  return isSplit ? builder.CreateZExt(whole, builder.getInt64Ty()) : nullptr;
}

void joinIndicesOf(Instruction &access) {
  AddressSum sum = sumOfIndices(access);
  IRBuilder<> builder(&access);
  auto step = [&](Value *base, Value *index, int64_t bytes) {
    return builder.CreateGEP(ArrayType::get(builder.getInt8Ty(), bytes), base, index);
  };
  if (any_of(sum.terms, [](auto &term) { return term.second <= 0 || !term.first->getType()->isIntegerTy(64); })) return;
  for (auto [row, pitch] : sum.terms)
    for (auto [column, size] : sum.terms) {
      Value *whole = pitch > size && pitch % size == 0 ? joinedIndex(builder, row, column, pitch / size) : nullptr;
      if (!whole) continue;
      Value *address = builder.CreatePtrAdd(sum.start, builder.getInt64(sum.constant));
      for (auto [index, bytes] : sum.terms)
        if (index != row && index != column) address = step(address, index, bytes);
      return access.setOperand(isa<StoreInst>(access) ? 1 : 0, step(address, whole, size));
    }
}

} // namespace

void joinSplitIndices(Function &function) {
  for (Instruction *access : instructionsOf<Instruction>(function))
    if (isa<LoadInst, StoreInst>(access)) joinIndicesOf(*access);
}

} // namespace weftc
