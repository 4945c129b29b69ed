#include "compiler/vulkan/intrinsics.h"

#include "compiler/common/ir.h"
#include "compiler/vulkan/primitives.h"

#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace weftc {
namespace {

/// Each method gives null for an intrinsic that is not of its kind.
class IntrinsicExpansion {
public:
  explicit IntrinsicExpansion(IntrinsicInst &call)
      : call_(call), builder_(&call), a_(call.getArgOperand(0)),
        b_(call.arg_size() > 1 ? call.getArgOperand(1) : nullptr), type_(a_->getType()),
        bits_(type_->getScalarSizeInBits()) {}

  Value *run() {
    if (type_->isFloatingPointTy()) return ofFloats();
    if (!type_->isIntegerTy()) return nullptr;
    if (auto *checked = dyn_cast<BinaryOpIntrinsic>(&call_)) return withOverflow(*checked);
    Value *result = ofIntegers();
    return result ? result : ofBits();
  }

private:
  Value *constant(uint64_t value) { return ConstantInt::get(type_, value, false, true); }
  Value *extended(GLSLstd450 instruction) {
    return createExtended(builder_, instruction, to_vector_of<Value *>(call_.args()));
  }

  Value *ofFloats() {
    Type *word = builder_.getIntNTy(bits_);
    switch (call_.getIntrinsicID()) {
    case Intrinsic::fmuladd: return extended(GLSLstd450Fma);
    case Intrinsic::floor: return extended(GLSLstd450Floor);
    case Intrinsic::ceil: return extended(GLSLstd450Ceil);
    case Intrinsic::trunc: return extended(GLSLstd450Trunc);
    case Intrinsic::rint:
    case Intrinsic::nearbyint:
    case Intrinsic::roundeven: return extended(GLSLstd450RoundEven);
    case Intrinsic::fabs: return extended(GLSLstd450FAbs);
    case Intrinsic::canonicalize:
    case Intrinsic::arithmetic_fence: return a_;
    case Intrinsic::minnum:
    case Intrinsic::maxnum: {
      // Of two zeros, OpenCL's functions give the first.
      Value *isBeaten =
          call_.getIntrinsicID() == Intrinsic::maxnum ? builder_.CreateFCmpOGT(b_, a_) : builder_.CreateFCmpOLT(b_, a_);
      return builder_.CreateSelect(builder_.CreateOr(isBeaten, builder_.CreateFCmpUNO(a_, a_)), b_, a_);
    }
    case Intrinsic::copysign: {
      const APInt sign = APInt::getSignMask(bits_);
      return builder_.CreateBitCast(builder_.CreateOr(builder_.CreateAnd(builder_.CreateBitCast(a_, word), ~sign),
                                                      builder_.CreateAnd(builder_.CreateBitCast(b_, word), sign)),
                                    type_);
    }
    case Intrinsic::is_fpclass:
      return isOfClass(builder_.CreateBitCast(a_, word), cast<ConstantInt>(b_)->getZExtValue());
    default: return nullptr;
    }
  }

  /// Each class is a range of bit patterns.
  Value *isOfClass(Value *pattern, uint64_t classes) {
    const fltSemantics &format = type_->getFltSemantics();
    const APInt zero(bits_, 0), sign = APInt::getSignMask(bits_), infinity = APFloat::getInf(format).bitcastToAPInt();
    const APInt normal = APFloat::getSmallestNormalized(format).bitcastToAPInt(),
                quiet = APFloat::getQNaN(format).bitcastToAPInt();
    const std::tuple<FPClassTest, FPClassTest, APInt, APInt> ranges[] = {
        {fcPosZero, fcNegZero, zero, zero + 1},       {fcPosSubnormal, fcNegSubnormal, zero + 1, normal},
        {fcPosNormal, fcNegNormal, normal, infinity}, {fcPosInf, fcNegInf, infinity, infinity + 1},
        {fcSNan, fcSNan, infinity + 1, quiet},        {fcQNan, fcQNan, quiet, sign}};
    Value *result = builder_.getFalse();
    for (const auto &[positive, negative, first, end] : ranges) {
      if (!(classes & (positive | negative))) continue;
      const bool hasBoth = classes & positive && classes & negative;
      Value *distance = builder_.CreateSub(hasBoth ? builder_.CreateAnd(pattern, ~sign) : pattern,
                                           builder_.getInt(classes & positive ? first : first | sign));
      result = builder_.CreateOr(builder_.CreateICmpULT(distance, builder_.getInt(end - first)), result);
    }
    return result;
  }

  Value *withOverflow(BinaryOpIntrinsic &checked) {
    const bool isSigned = checked.isSigned(), adds = checked.getBinaryOp() == Instruction::Add;
    Value *result = builder_.CreateBinOp(checked.getBinaryOp(), a_, b_), *overflows = nullptr;
    if (checked.getBinaryOp() == Instruction::Mul) {
      auto wide = [&](Value *value) { return builder_.CreateIntCast(value, builder_.getIntNTy(2 * bits_), isSigned); };
      overflows = builder_.CreateICmpNE(builder_.CreateMul(wide(a_), wide(b_)), wide(result));
    } else if (isSigned) {
      overflows = builder_.CreateIsNeg(
          builder_.CreateAnd(builder_.CreateXor(a_, result), builder_.CreateXor(b_, adds ? result : a_)));
    } else {
      overflows = adds ? builder_.CreateICmpULT(result, a_) : builder_.CreateICmpULT(a_, b_);
    }
    if (isa<WithOverflowInst>(checked))
      return builder_.CreateInsertValue(builder_.CreateInsertValue(PoisonValue::get(checked.getType()), result, 0),
                                        overflows, 1);
    Value *limit = isSigned ? builder_.CreateXor(builder_.CreateAShr(a_, bits_ - 1), APInt::getSignedMaxValue(bits_))
                            : builder_.getInt(adds ? APInt::getAllOnes(bits_) : APInt::getZero(bits_));
    return builder_.CreateSelect(overflows, limit, result);
  }

  Value *ofIntegers() {
    if (auto *extreme = dyn_cast<MinMaxIntrinsic>(&call_))
      return builder_.CreateSelect(builder_.CreateICmp(extreme->getPredicate(), a_, b_), a_, b_);
    if (auto *order = dyn_cast<CmpIntrinsic>(&call_)) {
      auto is = [&](CmpInst::Predicate predicate) {
        return builder_.CreateZExt(builder_.CreateICmp(predicate, a_, b_), call_.getType());
      };
      return builder_.CreateSub(is(order->getGTPredicate()), is(order->getLTPredicate()));
    }
    const bool isLeft = call_.getIntrinsicID() == Intrinsic::fshl;
    switch (call_.getIntrinsicID()) {
    case Intrinsic::expect:
    case Intrinsic::expect_with_probability: return a_;
    case Intrinsic::abs: return builder_.CreateSelect(builder_.CreateIsNeg(a_), builder_.CreateNeg(a_), a_);
    case Intrinsic::fshl:
    case Intrinsic::fshr: {
      // The second shift is in two steps, so that neither is by the full width.
      Value *amount = call_.getArgOperand(2);
      amount =
          isPowerOf2_32(bits_) ? builder_.CreateAnd(amount, bits_ - 1) : builder_.CreateURem(amount, constant(bits_));
      Value *rest = builder_.CreateSub(constant(bits_ - 1), amount);
      return isLeft ? builder_.CreateOr(builder_.CreateShl(a_, amount),
                                        builder_.CreateLShr(builder_.CreateLShr(b_, 1), rest))
                    : builder_.CreateOr(builder_.CreateLShr(b_, amount),
                                        builder_.CreateShl(builder_.CreateShl(a_, 1), rest));
    }
    default: return nullptr;
    }
  }

  /// Vulkan counts and reverses only the bits of a 32-bit word.
  Value *ofBits() {
    using enum ShaderOperation::Kind;
    Type *word = builder_.getInt32Ty();
    const unsigned words = divideCeil(bits_, 32);
    auto wordAt = [&](unsigned index) { return builder_.CreateZExtOrTrunc(builder_.CreateLShr(a_, index * 32), word); };
    Value *result = nullptr;
    switch (call_.getIntrinsicID()) {
    case Intrinsic::bswap:
      // NVIDIA's compiler (580) recognises two shifts of 16 bits as a swap, and then leaves the bytes as they were.
      if (bits_ == 16)
        return builder_.CreateTrunc(builder_.CreateLShr(builder_.CreateMul(wordAt(0), builder_.getInt32(0x10001)), 8),
                                    type_);
      result = constant(0);
      for (unsigned shift = 0; shift < bits_; shift += 8)
        result = builder_.CreateOr(
            builder_.CreateShl(builder_.CreateAnd(builder_.CreateLShr(a_, shift), 255), bits_ - 8 - shift), result);
      return result;
    case Intrinsic::bitreverse:
      result = builder_.getIntN(words * 32, 0);
      for (unsigned index = 0; index < words; ++index) {
        Value *reversed = builder_.CreateZExt(
            ShaderOperation{Pure, spv::OpBitReverse}.create(builder_, word, wordAt(index)), result->getType());
        result = builder_.CreateOr(builder_.CreateShl(reversed, (words - 1 - index) * 32), result);
      }
      return builder_.CreateTrunc(builder_.CreateLShr(result, words * 32 - bits_), type_);
    case Intrinsic::ctpop:
      result = builder_.getInt32(0);
      for (unsigned index = 0; index < words; ++index)
        result =
            builder_.CreateAdd(ShaderOperation{Pure, spv::OpBitCount}.create(builder_, word, wordAt(index)), result);
      break;
    case Intrinsic::ctlz:
    case Intrinsic::cttz:
      result = builder_.getInt32(bits_);
      for (unsigned step = 0; step < words; ++step) {
        const bool isLeading = call_.getIntrinsicID() == Intrinsic::ctlz;
        const unsigned index = isLeading ? step : words - 1 - step;
        Value *own = wordAt(index),
              *place = createExtended(builder_, isLeading ? GLSLstd450FindUMsb : GLSLstd450FindILsb, own);
        Value *count = isLeading ? builder_.CreateSub(builder_.getInt32(bits_ - 1 - index * 32), place)
                                 : builder_.CreateAdd(builder_.getInt32(index * 32), place);
        result = builder_.CreateSelect(builder_.CreateIsNull(own), result, count);
      }
      break;
    default: return nullptr;
    }
    return builder_.CreateZExtOrTrunc(result, type_);
  }

  IntrinsicInst &call_;
  IRBuilder<> builder_;
  Value *const a_, *const b_;
  Type *const type_;
  const unsigned bits_;
};

} // namespace

void expandIntrinsics(Function &entry) {
  for (IntrinsicInst *call : instructionsOf<IntrinsicInst>(entry)) {
    if (call->use_empty() && (call->isAssumeLikeIntrinsic() || call->getIntrinsicID() == Intrinsic::prefetch))
      call->eraseFromParent();
    else if (Value *expanded = call->arg_empty() ? nullptr : IntrinsicExpansion(*call).run())
      replaceAndErase(*call, expanded);
  }
  for (BinaryOperator *step : instructionsOf<BinaryOperator>(entry)) {
    if (step->getOpcode() != Instruction::SRem) continue;
    IRBuilder<> builder(step);
    Value *dividend = builder.CreateFreeze(step->getOperand(0)), *divisor = step->getOperand(1);
    replaceAndErase(*step,
                    builder.CreateSub(dividend, builder.CreateMul(builder.CreateSDiv(dividend, divisor), divisor)));
  }
}

} // namespace weftc
