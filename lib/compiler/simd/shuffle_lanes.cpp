#include "compiler/simd/shuffle_lanes.h"

#include "compiler/simd/word_gather.h"

#include "compiler/common/ir.h"

#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/ConstantFold.h>

using namespace llvm;

namespace weftc {
namespace {

constexpr unsigned maxFoldedDepth = 6;

/// Widening leaves arithmetic on the lane numbers as instructions. Null if the value is anything else.
Constant *fold(Value *value, unsigned depth = 0) {
  auto *operation = dyn_cast<BinaryOperator>(value);
  if (!operation || depth == maxFoldedDepth) return dyn_cast<Constant>(value);
  Constant *a = fold(operation->getOperand(0), depth + 1), *b = fold(operation->getOperand(1), depth + 1);
  return a && b ? ConstantFoldBinaryInstruction(operation->getOpcode(), a, b) : nullptr;
}

/// LLVM makes one instruction of these moves if the vector fills at most a register. For a longer one it takes very
/// long to make poor code.
Value *permuteRegister(IRBuilder<> &builder, Value *vector, Value *lanes) {
  lanes = builder.CreateAnd(lanes, lengthOf(vector) - 1);
  Value *result = PoisonValue::get(vector->getType());
  for (unsigned lane = 0; lane < lengthOf(vector); lane++)
    result = builder.CreateInsertElement(
        result, builder.CreateExtractElement(vector, builder.CreateExtractElement(lanes, lane)), lane);
  return result;
}

Value *permuteTwoRegisters(IRBuilder<> &builder, Value *vector, Value *lanes) {
  unsigned length = lengthOf(vector) / 2;
  // Frozen, the halves are not folded back into the whole.
  auto half = [&](Value *whole, unsigned first) {
    return builder.CreateFreeze(builder.CreateShuffleVector(whole, createSequentialMask(first, length, 0)));
  };
  Value *low = half(vector, 0), *high = half(vector, length);
  auto choose = [&](Value *some) {
    Value *fromLow = permuteRegister(builder, low, some), *fromHigh = permuteRegister(builder, high, some);
    return builder.CreateSelect(builder.CreateIsNull(builder.CreateAnd(some, length)), fromLow, fromHigh);
  };
  return concatenateVectors(builder, {choose(half(lanes, 0)), choose(half(lanes, length))});
}

Value *permuteInMemory(WideValues &values, Value *vector, Value *lanes) {
  Type *type = vector->getType();
  AllocaInst *copy = values.temporary(type);
  values.builder.CreateStore(vector, copy);
  return values.builder.CreateMaskedGather(type, values.builder.CreateGEP(type->getScalarType(), copy, lanes),
                                           Align(4));
}

} // namespace

Value *shuffleLanes(Value *vector, Value *lanes, WideValues &values, const TargetTransformInfo &target) {
  IRBuilder<> &builder = values.builder;
  Type *type = vector->getType();
  // Idle lanes may hold poison, and may be asked for.
  vector = builder.CreateFreeze(vector);
  Constant *fixed = fold(lanes);
  if (fixed && !isGuaranteedNotToBeUndefOrPoison(fixed)) fixed = nullptr;
  lanes = builder.CreateAnd(fixed ? fixed : builder.CreateFreeze(lanes), values.tile.lanes - 1);
  if (!lanes->getType()->isVectorTy()) return builder.CreateExtractElement(vector, lanes);
  if (fixed) return builder.CreateShuffleVector(vector, PoisonValue::get(type), lanes);

  unsigned registers = target.getNumberOfParts(lanes->getType());
  if (registers > 2) return permuteInMemory(values, vector, lanes);
  // LLVM finds no table lookup for words by itself.
  const bool hasPrimitive = values.unit.permutedLanes == 4 && values.unit.permutes(values.tile.lanes);
  auto permute = registers == 2 ? permuteTwoRegisters : permuteRegister;
  // The halves of 64-bit elements move apart, since together they would need twice the registers.
  auto word = [&](unsigned shift) {
    Value *bits = builder.CreateTrunc(builder.CreateLShr(vector, shift), lanes->getType());
    Value *moved = hasPrimitive ? createPermutation(builder, bits, bits, lanes) : permute(builder, bits, lanes);
    return builder.CreateShl(builder.CreateZExt(moved, type), shift);
  };
  Value *low = word(0);
  return type->getScalarSizeInBits() == 32 ? low : builder.CreateOr(low, word(32));
}

} // namespace weftc
