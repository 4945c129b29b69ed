#include "compiler/simd/vector_division.h"

#include "compiler/common/ir.h"

using namespace llvm;

namespace weftc {
namespace {

bool isSignedDivision(unsigned opcode) { return opcode == Instruction::SDiv || opcode == Instruction::SRem; }

Value *toReal(IRBuilderBase &builder, unsigned opcode, Value *integer, Type *real) {
  return builder.CreateCast(isSignedDivision(opcode) ? Instruction::SIToFP : Instruction::UIToFP, integer,
                            integer->getType()->getWithNewType(real));
}

Value *fromQuotient(IRBuilderBase &builder, unsigned opcode, Value *quotient, Value *dividend, Value *divisor) {
  if (opcode == Instruction::SDiv || opcode == Instruction::UDiv) return quotient;
  return builder.CreateSub(dividend, builder.CreateMul(quotient, divisor));
}

Value *fromRealQuotient(IRBuilderBase &builder, unsigned opcode, Value *real, Value *dividend, Value *divisor) {
  Value *quotient = builder.CreateCast(isSignedDivision(opcode) ? Instruction::FPToSI : Instruction::FPToUI, real,
                                       dividend->getType());
  return fromQuotient(builder, opcode, quotient, dividend, divisor);
}

} // namespace

Value *divideAsFloats(IRBuilderBase &builder, unsigned opcode, Value *dividend, Value *divisor) {
  Type *real = dividend->getType()->getScalarSizeInBits() <= 16 ? builder.getFloatTy() : builder.getDoubleTy();
  Value *numerator = toReal(builder, opcode, dividend, real);
  Value *quotient = builder.CreateFDiv(numerator, toReal(builder, opcode, divisor, real));
  return fromRealQuotient(builder, opcode, quotient, dividend, divisor);
}

/// The reciprocal is made a little too large, so that an exact quotient is not missed. No other quotient is so close to
/// the next integer.
Value *divideByReciprocal(IRBuilderBase &builder, unsigned opcode, Value *dividend, Value *divisor) {
  constexpr double littleMoreThanOne = 1 + 0x1p-48;
  Type *real = builder.getDoubleTy();
  unsigned lanes = lengthOf(dividend);
  Value *reciprocal =
      builder.CreateFDiv(ConstantFP::get(real, littleMoreThanOne), toReal(builder, opcode, divisor, real));
  Value *factor = builder.CreateVectorSplat(lanes, reciprocal), *divisors = builder.CreateVectorSplat(lanes, divisor);
  if (isSignedDivision(opcode))
    return fromRealQuotient(builder, opcode, builder.CreateFMul(toReal(builder, opcode, dividend, real), factor),
                            dividend, divisors);
  // Unless the divisor is 1, the quotient fits a signed word, and every CPU has one instruction that converts to those.
  Type *words = dividend->getType()->getWithNewBitWidth(32);
  Value *product =
      builder.CreateFMul(toReal(builder, opcode, builder.CreateZExtOrTrunc(dividend, words), real), factor);
  Value *quotient = builder.CreateZExtOrTrunc(builder.CreateFPToSI(product, words), dividend->getType());
  Value *isOne = builder.CreateICmpEQ(divisor, ConstantInt::get(divisor->getType(), 1));
  return fromQuotient(builder, opcode, builder.CreateSelect(isOne, dividend, quotient), dividend, divisors);
}

/// Granlund and Montgomery's rounded-up reciprocal. It has one bit more than the dividend, so the product fits.
Value *divideSmallNumber(IRBuilderBase &builder, unsigned opcode, Value *dividend, unsigned bits, uint32_t divisor) {
  const unsigned shift = bits + Log2_32_Ceil(divisor);
  Type *type = dividend->getType();
  Value *product = builder.CreateMul(dividend, ConstantInt::get(type, divideCeil(uint64_t{1} << shift, divisor)));
  return fromQuotient(builder, opcode, builder.CreateLShr(product, shift), dividend, ConstantInt::get(type, divisor));
}

} // namespace weftc
