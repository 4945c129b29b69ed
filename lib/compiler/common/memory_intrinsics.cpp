#include "compiler/common/memory_intrinsics.h"

#include "compiler/common/ir.h"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace weftc {
namespace {

/// Longer runs become loops.
constexpr uint64_t maxUnrolledWords = 16;

/// Four bytes where the length allows: the size of most arrays' elements, and of a lane.
unsigned wordBytes(const MemIntrinsic &call) {
  auto *length = dyn_cast<ConstantInt>(call.getLength());
  return length ? MinAlign(length->getZExtValue(), 4) : 1;
}

void moveWord(IRBuilder<> &builder, MemIntrinsic &call, Value *index) {
  unsigned bytes = wordBytes(call);
  Type *word = builder.getIntNTy(bytes * 8);
  Value *value = nullptr;
  if (auto *copy = dyn_cast<MemTransferInst>(&call)) {
    value = builder.CreateAlignedLoad(word, builder.CreateInBoundsGEP(word, copy->getRawSource(), index),
                                      commonAlignment(copy->getSourceAlign().valueOrOne(), bytes));
  } else {
    Value *ones = ConstantInt::get(word, APInt::getSplat(bytes * 8, APInt(8, 1)));
    value = builder.CreateMul(builder.CreateZExt(cast<MemSetInst>(call).getValue(), word), ones);
  }
  builder.CreateAlignedStore(value, builder.CreateInBoundsGEP(word, call.getRawDest(), index),
                             commonAlignment(call.getDestAlign().valueOrOne(), bytes));
}

void expand(MemIntrinsic &call) {
  IRBuilder<> builder(&call);
  Value *length = builder.CreateZExt(call.getLength(), builder.getInt64Ty());
  Value *words = builder.CreateUDiv(length, builder.getInt64(wordBytes(call)));
  Value *backwards = nullptr;
  if (auto *move = dyn_cast<MemMoveInst>(&call))
    backwards = builder.CreateICmpUGT(builder.CreatePtrToInt(move->getRawDest(), words->getType()),
                                      builder.CreatePtrToInt(move->getRawSource(), words->getType()));
  auto step = [&](Value *index) {
    if (backwards) index = builder.CreateSelect(backwards, builder.CreateAdd(words, builder.CreateNot(index)), index);
    moveWord(builder, call, index);
  };

  if (auto *count = dyn_cast<ConstantInt>(words); count && count->getZExtValue() <= maxUnrolledWords) {
    for (uint64_t index = 0; index < count->getZExtValue(); index++) step(builder.getInt64(index));
  } else {
    Instruction *nonEmpty = SplitBlockAndInsertIfThen(builder.CreateIsNotNull(words), &call, false);
    auto [body, index] = SplitBlockAndInsertSimpleForLoop(words, nonEmpty->getIterator());
    builder.SetInsertPoint(body);
    step(index);
  }
  call.eraseFromParent();
}

} // namespace

void expandMemoryIntrinsics(Function &function) {
  for (MemIntrinsic *call : instructionsOf<MemIntrinsic>(function)) expand(*call);
}

} // namespace weftc
