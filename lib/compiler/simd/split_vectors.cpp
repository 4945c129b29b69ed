#include "compiler/simd/split_vectors.h"

#include "compiler/common/ir.h"
#include "compiler/common/optimizer.h"

using namespace llvm;

namespace weftc {
namespace {

/// For a record of narrow elements such as `uchar4`, the whole words that it fills: shifts take them apart more cheaply
/// than shuffles do. Otherwise null.
Type *packedType(Type *type) {
  auto *record = dyn_cast<FixedVectorType>(type);
  if (!record || record->getElementType()->isPointerTy() || record->getScalarSizeInBits() >= 32) return nullptr;
  unsigned bits = record->getPrimitiveSizeInBits();
  if (bits < 16 || !isPowerOf2_32(bits)) return nullptr;
  Type *word = Type::getIntNTy(type->getContext(), std::min(bits, 32U));
  return bits <= 32 ? word : FixedVectorType::get(word, bits / 32);
}

void packNarrowRecords(Function &function) {
  for (LoadInst *load : instructionsOf<LoadInst>(function)) {
    Type *packed = packedType(load->getType());
    if (!packed) continue;
    IRBuilder<> builder(load);
    Value *words = builder.CreateAlignedLoad(packed, load->getPointerOperand(), load->getAlign(), load->isVolatile());
    replaceAndErase(*load, builder.CreateBitCast(words, load->getType()));
  }
  for (StoreInst *store : instructionsOf<StoreInst>(function))
    if (Type *packed = packedType(store->getValueOperand()->getType()))
      store->setOperand(0, IRBuilder<>(store).CreateBitCast(store->getValueOperand(), packed));
}

/// LLVM's scalariser leaves casts between a vector and a scalar.
void expandCast(BitCastInst &conversion) {
  bool packs = conversion.getSrcTy()->isVectorTy();
  if (packs == conversion.getDestTy()->isVectorTy()) return;
  IRBuilder<> builder(&conversion);
  auto *record = cast<FixedVectorType>(packs ? conversion.getSrcTy() : conversion.getDestTy());
  unsigned bits = record->getScalarSizeInBits();
  Type *part = builder.getIntNTy(bits), *whole = builder.getIntNTy(record->getPrimitiveSizeInBits());
  Value *source = conversion.getOperand(0);
  Value *result = packs ? Constant::getNullValue(whole) : PoisonValue::get(record);
  for (unsigned index = 0; index < record->getNumElements(); index++) {
    if (packs) {
      // The fourth element of a three-element vector is undefined, and must not spoil the others.
      Value *element = builder.CreateBitCast(builder.CreateFreeze(builder.CreateExtractElement(source, index)), part);
      result = builder.CreateOr(builder.CreateShl(builder.CreateZExt(element, whole), index * bits), result);
    } else {
      Value *element =
          builder.CreateTrunc(builder.CreateLShr(builder.CreateBitCast(source, whole), index * bits), part);
      result = builder.CreateInsertElement(result, builder.CreateBitCast(element, record->getElementType()), index);
    }
  }
  replaceAndErase(conversion, builder.CreateBitCast(result, conversion.getDestTy()));
}

} // namespace

void splitVectors(Function &function, Optimizer &optimizer) {
  if (none_of(instructions(function), [](Instruction &instruction) { return instruction.getType()->isVectorTy(); }))
    return;
  packNarrowRecords(function);
  optimizer.run(function, "scalarizer");
  for (BitCastInst *conversion : instructionsOf<BitCastInst>(function)) expandCast(*conversion);
  optimizer.run(function, "instsimplify,adce");
}

} // namespace weftc
