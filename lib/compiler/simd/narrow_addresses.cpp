#include "compiler/simd/narrow_addresses.h"

#include "compiler/common/buffer_facts.h"
#include "compiler/common/ir.h"

#include <numeric>

using namespace llvm;

namespace weftc {
namespace {

bool hasSmallOffset(const GetElementPtrInst &address) {
  return address.isInBounds() && address.getNumIndices() == 1 && isInSmallObject(&address);
}

Value *lowWord(IRBuilder<> &builder, Value *index) {
  if (!isa<SExtInst, ZExtInst>(index)) return builder.CreateSExtOrTrunc(index, builder.getInt32Ty());
  return builder.CreateIntCast(cast<CastInst>(index)->getOperand(0), builder.getInt32Ty(), isa<SExtInst>(index));
}

} // namespace

AddressSum sumOfIndices(const Instruction &access) {
  AddressSum sum{access.getOperand(isa<StoreInst>(access) ? 1 : 0)};
  while (auto *step = dyn_cast<GEPOperator>(sum.start)) {
    SmallMapVector<Value *, APInt, 4> terms;
    APInt constant(64, 0);
    if (!step->collectOffset(access.getDataLayout(), 64, terms, constant)) break;
    for (auto &[index, size] : terms) sum.terms[index] += size.getSExtValue();
    sum.constant += constant.getSExtValue();
    sum.start = step->getPointerOperand();
  }
  return sum;
}

void narrowIndices(Function &function) {
  Divergence divergence(function);
  for (GetElementPtrInst *address : instructionsOf<GetElementPtrInst>(function)) {
    Value *index = address->getOperand(address->getNumIndices());
    if (!isa<ZExtInst>(index) || !divergence.variesInX(index) || !hasSmallOffset(*address)) continue;
    IRBuilder<> builder(address);
    if (cast<ZExtInst>(index)->getSrcTy()->isIntegerTy(32))
      address->setOperand(1, builder.CreateSExt(lowWord(builder, index), index->getType()));
  }
}

Value *unwrappedIndex(const GetElementPtrInst &address, Value *operand) {
  auto *extension = dyn_cast<SExtInst>(operand);
  return extension && extension->getSrcTy()->isIntegerTy(32) && hasSmallOffset(address) ? extension->getOperand(0)
                                                                                        : operand;
}

void narrowGather(Instruction &access, const Divergence &divergence) {
  Use &address = access.getOperandUse(isa<StoreInst>(access) ? 1 : 0);
  AddressSum sum = sumOfIndices(access);
  if (divergence.variesInX(sum.start) || !isInt<28>(sum.constant) || !isInSmallObject(address)) return;
  // Instructions scale an index by up to 8.
  int64_t scale = 8;
  for (int64_t size : make_second_range(sum.terms)) scale = std::gcd(scale, size);
  IRBuilder<> builder(&access);
  Value *total = builder.getInt32(0);
  for (auto [index, size] : sum.terms)
    total = builder.CreateAdd(builder.CreateMul(lowWord(builder, index), builder.getInt32(size / scale)), total);
  address.set(builder.CreateGEP(builder.getIntNTy(scale * 8),
                                builder.CreatePtrAdd(sum.start, builder.getInt64(sum.constant)),
                                builder.CreateSExt(total, builder.getInt64Ty())));
}

} // namespace weftc
