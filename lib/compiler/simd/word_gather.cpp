#include "compiler/simd/word_gather.h"

#include "binary/launch_abi.h"
#include "compiler/common/buffer_facts.h"
#include "compiler/common/ir.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/KnownBits.h>

using namespace llvm;

namespace weftc {
namespace {

constexpr unsigned bytesInWord = 4;

static_assert(weft::abi::alignment >= 2 * 64, "a margin holds a window of the widest vectors");

/// An index with at most this many bits that may be set has been cut out of a larger number.
constexpr unsigned maxFieldBits = 12;

} // namespace

Value *createPermutation(IRBuilder<> &builder, Value *low, Value *high, Value *indices) {
  Type *type = low->getType();
  return builder.CreateCall(builder.GetInsertBlock()->getModule()->getOrInsertFunction(
                                (permutePrimitive + Twine(lengthOf(low))).str(), type, type, type, type),
                            {low, high, indices});
}

std::optional<WordGather> WordGather::match(Value *address, unsigned bytes, WideValues &values) {
  using namespace PatternMatch;
  auto *element = dyn_cast<GetElementPtrInst>(address);
  Value *index = nullptr;
  unsigned lanes = values.tile.lanes;
  // Four lanes are loaded one by one in less time than it takes to test a window.
  if (bytes > 2 * bytesInWord || !values.unit.permutes(lanes) || lanes < 8 || !element ||
      element->getNumIndices() != 1 || values.dependence(element->getPointerOperand()) & OnX ||
      !PatternMatch::match(element->getOperand(1), m_ZExtOrSExt(m_Value(index))) ||
      !index->getType()->isIntegerTy(32) || !isInSmallObject(address))
    return std::nullopt;
  unsigned scale = element->getDataLayout().getTypeAllocSize(element->getSourceElementType());
  if (bytes > bytesInWord && scale % bytesInWord != 0) return std::nullopt;
  Value *own = nullptr, *drift = nullptr;
  if (PatternMatch::match(index, m_c_Add(m_Value(own), m_Value(drift)))) {
    if (values.dependence(drift) & OnX) std::swap(own, drift);
    if (!(values.dependence(drift) & OnX))
      return WordGather(element->getPointerOperand(), own, drift, scale, bytes, values);
  }
  return WordGather(element->getPointerOperand(), index, nullptr, scale, bytes, values);
}

bool WordGather::mayFitWindow() const {
  KnownBits known = computeKnownBits(index_, builder_.GetInsertBlock()->getDataLayout());
  return known.countMaxActiveBits() > maxFieldBits || known.getMaxValue().getZExtValue() * scale_ < windowBytes();
}

/// Rows that read the same addresses share one load, which must serve them all.
Value *WordGather::activeLanes(Instance instance) {
  return values_.active(instance,
                        values_.dependence(base_) | values_.dependence(index_) | values_.dependence(drift_) | OnX);
}

/// An idle lane may hold poison, and all users must see the same value there.
Value *WordGather::offsets(Instance instance) {
  Value *&known = offsets_[{instance.column, instance.row}];
  if (!known)
    known = builder_.CreateMul(builder_.CreateFreeze(values_.vector(index_, instance)),
                               splat(builder_.getInt32(scale_ / unit())));
  return known;
}

unsigned WordGather::unit() const { return scale_ % bytesInWord == 0 ? bytesInWord : 1; }

/// At the start of the object if the first lane is near that, as in a small table. Otherwise a little before that lane.
Value *WordGather::windowStart(Instance instance) {
  Value *first = builder_.CreateExtractElement(offsets(instance), uint64_t{0});
  unsigned eighth = windowBytes() / 8 / unit();
  return builder_.CreateSelect(builder_.CreateICmpULT(first, builder_.getInt32(eighth * 7)), builder_.getInt32(0),
                               builder_.CreateSub(first, builder_.getInt32(eighth)));
}

Value *WordGather::drift(Instance instance) {
  if (!drift_) return builder_.getInt32(0);
  return builder_.CreateMul(values_.get(drift_, instance), builder_.getInt32(scale_ / unit()));
}

Value *WordGather::windowAddress(Instance instance) {
  return builder_.CreateGEP(
      builder_.getIntNTy(unit() * 8), values_.get(base_, instance),
      builder_.CreateSExt(builder_.CreateAdd(windowStart(instance), drift(instance)), builder_.getInt64Ty()));
}

SmallVector<Value *> WordGather::windowTests(ArrayRef<Instance> instances) {
  SmallVector<Value *> strays, tests;
  for (Instance instance : instances) {
    Value *active = activeLanes(instance);
    Value *isOutside = builder_.CreateICmpUGT(builder_.CreateSub(offsets(instance), splat(windowStart(instance))),
                                              splat(builder_.getInt32((windowBytes() - bytes_) / unit())));
    strays.push_back(builder_.CreateAnd(active, isOutside));
    // The window may reach beyond the object, but not beyond a page that a lane reads. Local memory has margins.
    if (base_->getType()->getPointerAddressSpace() == LocalSpace) continue;
    Value *inPage = builder_.CreateAnd(builder_.CreatePtrToInt(windowAddress(instance), builder_.getInt32Ty()),
                                       smallestPageBytes - 1);
    tests.push_back(builder_.CreateICmpULE(inPage, builder_.getInt32(smallestPageBytes - windowBytes())));
  }
  tests.insert(tests.begin(), builder_.CreateIsNull(values_.bits(builder_.CreateOr(strays))));
  return tests;
}

Value *WordGather::loadFromWindow(Instance instance, unsigned word, Redirect orScrap) {
  Type *type = values_.vectorType(builder_.getInt32Ty());
  Value *window = windowAddress(instance), *active = activeLanes(instance);
  if (!isAllTrue(active)) window = orScrap(builder_.CreateIsNotNull(values_.bits(active)), window);
  Value *low = builder_.CreateAlignedLoad(type, window, Align(1));
  Value *high = builder_.CreateAlignedLoad(type, builder_.CreateConstGEP1_64(type, window, 1), Align(1));
  auto read = [&](Value *words) { return createPermutation(builder_, low, high, words); };
  Value *inWindow = builder_.CreateSub(offsets(instance), splat(windowStart(instance)));
  return unit() == bytesInWord ? read(builder_.CreateAdd(inWindow, splat(builder_.getInt32(word))))
                               : readWords(inWindow, scale_, read);
}

/// An aligned word lies in the same page as each of its bytes.
Value *WordGather::gather(Instance instance) {
  Value *base = values_.get(base_, instance), *active = activeLanes(instance);
  Value *skew = builder_.CreateAnd(builder_.CreatePtrToInt(base, builder_.getInt64Ty()), bytesInWord - 1);
  Value *aligned = builder_.CreatePtrAdd(base, builder_.CreateNeg(skew));
  Value *shared = builder_.CreateAdd(builder_.CreateMul(drift(instance), builder_.getInt32(unit())),
                                     builder_.CreateTrunc(skew, builder_.getInt32Ty()));
  Value *own = builder_.CreateMul(offsets(instance), splat(builder_.getInt32(unit())));
  return readWords(builder_.CreateAdd(own, splat(builder_.CreateFreeze(shared))), 1, [&](Value *words) {
    Value *addresses = builder_.CreateGEP(builder_.getInt32Ty(), aligned, words);
    return builder_.CreateMaskedGather(words->getType(), addresses, Align(bytesInWord), active);
  });
}

/// `read` takes the numbers of words. The offsets are multiples of `alignment`.
Value *WordGather::readWords(Value *offsets, unsigned alignment, function_ref<Value *(Value *)> read) {
  Value *first = read(builder_.CreateAShr(offsets, 2));
  Value *shift = builder_.CreateShl(builder_.CreateAnd(offsets, bytesInWord - 1), 3);
  if (isPowerOf2_32(bytes_) && alignment % bytes_ == 0) return builder_.CreateLShr(first, shift);
  Value *last = read(builder_.CreateAShr(builder_.CreateAdd(offsets, splat(builder_.getInt32(bytes_ - 1))), 2));
  return builder_.CreateIntrinsic(first->getType(), Intrinsic::fshr, {last, first, shift});
}

} // namespace weftc
