#include "compiler/simd/word_gather.h"

#include "compiler/common/buffer_facts.h"

#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/KnownBits.h>

using namespace llvm;

namespace weftc {
namespace {

constexpr unsigned bytesInWord = 4, pageBytes = 4096;

/// An index with at most this many bits that may be set has been cut out of a larger number.
constexpr unsigned maxFieldBits = 12;

} // namespace

std::optional<WordGather> WordGather::match(Value *address, unsigned bytes, WideValues &values,
                                            const TargetTransformInfo &target) {
  using namespace PatternMatch;
  auto *element = dyn_cast<GetElementPtrInst>(address);
  Value *index = nullptr;
  unsigned lanes = values.tile.lanes;
  if (bytes > bytesInWord || lanes < 8 ||
      lanes * 32ULL > target.getRegisterBitWidth(TargetTransformInfo::RGK_FixedWidthVector) ||
      !values.builder.GetInsertBlock()->getParent()->hasFnAttribute(permutesAttribute) || !element ||
      element->getNumIndices() != 1 || values.dependence(element->getPointerOperand()) & OnX ||
      !PatternMatch::match(element->getOperand(1), m_ZExtOrSExt(m_Value(index))) ||
      !index->getType()->isIntegerTy(32) || !isInSmallObject(address))
    return std::nullopt;
  unsigned scale = element->getDataLayout().getTypeAllocSize(element->getSourceElementType());
  return WordGather(element->getPointerOperand(), index, scale, bytes, values);
}

bool WordGather::mayFitWindow() const {
  KnownBits known = computeKnownBits(index_, builder_.GetInsertBlock()->getDataLayout());
  return known.countMaxActiveBits() > maxFieldBits || known.getMaxValue().getZExtValue() * scale_ < windowBytes();
}

/// Rows that read the same addresses share one load, which must serve them all.
Value *WordGather::activeLanes(Instance instance) {
  return values_.active(instance, values_.dependence(base_) | values_.dependence(index_) | OnX);
}

/// An idle lane may hold poison, and all users must see the same value there.
Value *WordGather::byteOffsets(Instance instance) {
  Value *&offsets = offsets_[{instance.column, instance.row}];
  if (!offsets)
    offsets =
        builder_.CreateMul(builder_.CreateFreeze(values_.vector(index_, instance)), splat(builder_.getInt32(scale_)));
  return offsets;
}

/// At the start of the object if the first lane is near that, as in a small table. Otherwise a little before that lane.
Value *WordGather::windowStart(Instance instance) {
  Value *first = builder_.CreateExtractElement(byteOffsets(instance), uint64_t{0});
  return builder_.CreateSelect(builder_.CreateICmpULT(first, builder_.getInt32(windowBytes() / 8 * 7)),
                               builder_.getInt32(0), builder_.CreateSub(first, builder_.getInt32(windowBytes() / 8)));
}

Value *WordGather::fitsWindow(Instance instance) {
  Value *start = windowStart(instance), *active = activeLanes(instance);
  Value *isOutside = builder_.CreateICmpUGT(builder_.CreateSub(byteOffsets(instance), splat(start)),
                                            splat(builder_.getInt32(windowBytes() - bytes_)));
  Value *fits = builder_.CreateIsNull(values_.bits(builder_.CreateAnd(active, isOutside)));
  // The window may reach beyond the object, but not beyond a page that a lane reads.
  Value *address = builder_.CreateAdd(builder_.CreatePtrToInt(values_.get(base_, instance), start->getType()), start);
  Value *isInPage =
      builder_.CreateICmpULE(builder_.CreateAnd(address, pageBytes - 1), builder_.getInt32(pageBytes - windowBytes()));
  return builder_.CreateAnd({fits, isInPage, builder_.CreateIsNotNull(values_.bits(active))});
}

Value *WordGather::loadFromWindow(Instance instance) {
  Value *start = windowStart(instance);
  Type *type = values_.vectorType(builder_.getInt32Ty());
  Value *window =
      builder_.CreatePtrAdd(values_.get(base_, instance), builder_.CreateSExt(start, builder_.getInt64Ty()));
  Value *low = builder_.CreateAlignedLoad(type, window, Align(1));
  Value *high = builder_.CreateAlignedLoad(type, builder_.CreateConstGEP1_64(type, window, 1), Align(1));
  FunctionCallee permute = builder_.GetInsertBlock()->getModule()->getOrInsertFunction(
      (permutePrimitive + Twine(values_.tile.lanes)).str(), type, type, type, type);
  return readWords(builder_.CreateSub(byteOffsets(instance), splat(start)), scale_,
                   [&](Value *words) { return builder_.CreateCall(permute, {low, high, words}); });
}

/// An aligned word lies in the same page as each of its bytes.
Value *WordGather::gather(Instance instance) {
  Value *base = values_.get(base_, instance), *active = activeLanes(instance);
  Value *skew = builder_.CreateAnd(builder_.CreatePtrToInt(base, builder_.getInt64Ty()), bytesInWord - 1);
  Value *aligned = builder_.CreatePtrAdd(base, builder_.CreateNeg(skew));
  Value *offsets = builder_.CreateAdd(byteOffsets(instance), splat(builder_.CreateTrunc(skew, builder_.getInt32Ty())));
  return readWords(offsets, 1, [&](Value *words) {
    Value *addresses = builder_.CreateGEP(builder_.getInt32Ty(), aligned, words);
    return builder_.CreateMaskedGather(words->getType(), addresses, Align(bytesInWord), active);
  });
}

/// `read` takes the numbers of words. The offsets are multiples of `alignment`.
Value *WordGather::readWords(Value *offsets, unsigned alignment, function_ref<Value *(Value *)> read) {
  Value *first = read(builder_.CreateAShr(offsets, 2));
  if (alignment % bytesInWord == 0) return first;
  Value *shift = builder_.CreateShl(builder_.CreateAnd(offsets, bytesInWord - 1), 3);
  if (isPowerOf2_32(bytes_) && alignment % bytes_ == 0) return builder_.CreateLShr(first, shift);
  Value *last = read(builder_.CreateAShr(builder_.CreateAdd(offsets, splat(builder_.getInt32(bytes_ - 1))), 2));
  return builder_.CreateIntrinsic(first->getType(), Intrinsic::fshr, {last, first, shift});
}

} // namespace weftc
