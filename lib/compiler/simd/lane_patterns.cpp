#include "compiler/simd/lane_patterns.h"

#include "compiler/common/buffer_facts.h"
#include "compiler/simd/markers.h"
#include "compiler/simd/narrow_addresses.h"
#include "compiler/simd/strides.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Support/KnownBits.h>

using namespace llvm;

namespace weftc {
namespace {

/// Keeps a base address near its object even if the lane with no offset is idle.
constexpr int64_t maxOffset = 1 << 20;

/// `a + b * factor`
std::optional<LanePattern> addMultiple(IRBuilder<> &builder, LanePattern a, const LanePattern &b, int32_t factor) {
  a.base = builder.CreateAdd(builder.CreateMul(b.base, builder.getInt32(factor)), a.base);
  a.zeros = std::min<unsigned>(a.zeros, b.zeros + countr_zero(static_cast<uint32_t>(factor)));
  for (auto [sum, term] : zip(a.offsets, b.offsets)) {
    sum += term * factor;
    if (std::abs(sum) > maxOffset) return std::nullopt;
  }
  return a;
}

/// The low bits that are zero after a logical operation or a right shift by a constant.
unsigned zerosAfter(Instruction::BinaryOps opcode, unsigned zeros, uint32_t constant) {
  if (Instruction::isShift(opcode)) return zeros == 32 ? zeros : zeros - std::min(zeros, constant);
  const unsigned ofConstant = countr_zero(constant);
  return opcode == Instruction::And ? std::max(zeros, ofConstant) : std::min(zeros, ofConstant);
}

} // namespace

std::optional<LanePattern> LanePatterns::ofAccess(Instruction &access) {
  Value *address = getLoadStorePointerOperand(&access);
  if (!isInSmallObject(address)) return std::nullopt;
  AddressSum sum = sumOfIndices(access);
  if (divergence_.variesInX(sum.start)) return std::nullopt;
  IRBuilder<> builder(&access);
  std::optional<LanePattern> total = of(builder.getInt32(sum.constant));
  for (auto [index, size] : sum.terms) {
    std::optional<LanePattern> term = of(index);
    total = term ? addMultiple(builder, *total, *term, size) : std::nullopt;
    if (!total) return std::nullopt;
  }
  total->base = builder.CreatePtrAdd(sum.start, builder.CreateSExt(total->base, builder.getInt64Ty()));
  return total;
}

std::optional<LanePattern> LanePatterns::of(Value *index) {
  if (auto known = indices_.find(index); known != indices_.end()) return known->second;
  std::optional<LanePattern> result;
  auto *instruction = dyn_cast<Instruction>(index);
  if (!index->getType()->isIntegerTy(32) && !index->getType()->isIntegerTy(64)) return result;
  if (divergence_.variesInX(index)) {
    result = derive(*instruction);
  } else {
    IRBuilder<> builder(index->getContext());
    if (instruction) builder.SetInsertPoint(*instruction->getInsertionPointAfterDef());
    if (auto *argument = dyn_cast<Argument>(index)) builder.SetInsertPointPastAllocas(argument->getParent());
    result = {builder.CreateTrunc(index, builder.getInt32Ty()), SmallVector<int64_t, 16>(span_)};
    result->zeros = std::min(computeKnownBits(index, layout_).countMinTrailingZeros(), 32U);
  }
  return indices_[index] = result;
}

std::optional<LanePattern> LanePatterns::derive(Instruction &index) {
  IRBuilder<> builder(&index);
  if (markerOf(&index) == Marker::Lane) return LanePattern{builder.getInt32(0), to_vector<16>(seq<int64_t>(span_)), 32};
  if (isa<SExtInst, ZExtInst, TruncInst>(index)) return of(index.getOperand(0));
  auto *operation = dyn_cast<BinaryOperator>(&index);
  std::optional<LanePattern> first = operation ? of(index.getOperand(0)) : std::nullopt;
  if (!first) return std::nullopt;
  if (isAddition(index) || index.getOpcode() == Instruction::Sub) {
    std::optional<LanePattern> second = of(index.getOperand(1));
    return second ? addMultiple(builder, *first, *second, isAddition(index) ? 1 : -1) : std::nullopt;
  }
  auto *constant = dyn_cast<ConstantInt>(index.getOperand(1));
  if (!constant) return std::nullopt;
  auto value = static_cast<uint32_t>(constant->getZExtValue());
  if (index.isShift() && value >= 31) return std::nullopt;
  if (index.getOpcode() == Instruction::Mul) return addMultiple(builder, *of(builder.getInt32(0)), *first, value);
  if (index.getOpcode() == Instruction::Shl) return addMultiple(builder, *of(builder.getInt32(0)), *first, 1 << value);
  return ofBits(*operation, *first, value);
}

/// Where the offsets lie in bits that are zero in the base, an operation on bits acts on the two separately.
std::optional<LanePattern> LanePatterns::ofBits(BinaryOperator &operation, const LanePattern &operand,
                                                uint32_t constant) {
  const uint32_t low = maskTrailingOnes<uint32_t>(std::min(operand.zeros, Log2_64(maxOffset)));
  if (any_of(operand.offsets, [&](int64_t offset) { return offset < 0 || offset > low; })) return std::nullopt;
  Instruction::BinaryOps opcode = operation.getOpcode();
  bool shiftsLowWord =
      operation.isShift() && (operation.getType()->isIntegerTy(32) ||
                              computeKnownBits(operation.getOperand(0), layout_).countMaxActiveBits() < 32);
  if (!operation.isBitwiseLogicOp() && !shiftsLowWord) return std::nullopt;

  IRBuilder<> builder(&operation);
  LanePattern result{
      builder.CreateBinOp(opcode, operand.base, builder.getInt32(shiftsLowWord ? constant : constant & ~low))};
  result.zeros = zerosAfter(opcode, operand.zeros, shiftsLowWord ? constant : constant & ~low);
  for (int64_t offset : operand.offsets) {
    Value *own = builder.CreateBinOp(opcode, builder.getInt32(offset),
                                     builder.getInt32(shiftsLowWord ? constant : constant & low));
    result.offsets.push_back(cast<ConstantInt>(own)->getZExtValue());
  }
  return result;
}

} // namespace weftc
