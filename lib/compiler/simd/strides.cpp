#include "compiler/simd/strides.h"

#include "compiler/simd/markers.h"
#include "compiler/simd/narrow_addresses.h"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Operator.h>
#include <llvm/Support/CheckedArithmetic.h>

using namespace llvm;

namespace weftc {
namespace {

constexpr const char *hintKind = "weft.stride";

/// Large enough for an index that was shifted to the upper half of 64 bits, and small enough that sums cannot overflow.
constexpr int64_t maxStep = int64_t{1} << 48;

constexpr Stride exact(int64_t step) { return {.step = step, .exactSigned = true, .exactUnsigned = true}; }

/// What holds of a value that is computed from two others, whatever its step.
Stride combine(const Stride &a, const Stride &b, int64_t step) {
  return {step, a.exactSigned && b.exactSigned, a.exactUnsigned && b.exactUnsigned, a.conditional || b.conditional};
}

std::optional<int64_t> scaled(int64_t step, int64_t factor) {
  std::optional<int64_t> product = checkedMul(step, factor);
  return product && *product > -maxStep && *product < maxStep ? product : std::nullopt;
}

/// Whether a row's worth of steps is small beside the range of the type.
bool fits(int64_t step, unsigned span, const Type *type) {
  if (std::abs(step) >= maxStep) return false;
  return type->isPointerTy() || (type->getIntegerBitWidth() > 1 && isIntN(type->getIntegerBitWidth(), step * span)) ||
         step == 0;
}

} // namespace

bool isAddition(const Instruction &instruction) {
  const auto *bitwise = dyn_cast<PossiblyDisjointInst>(&instruction);
  return instruction.getOpcode() == Instruction::Add || (bitwise && bitwise->isDisjoint());
}

Strides::Strides(const Divergence &divergence, unsigned span, const Value *unit)
    : divergence_(divergence), span_(span) {
  if (unit) strides_[unit] = exact(1);
  // Phis start out optimistic. From round to round a fact can only weaken, so this ends.
  const BlockOrder &order = divergence.order();
  for (bool changed = true; changed;) {
    changed = false;
    for (unsigned node = 0; node < order.end(); node++) {
      if (!order[node].block) continue;
      for (const Instruction &instruction : *order[node].block) {
        Type *type = instruction.getType();
        if (!divergence.variesInX(&instruction)) continue;
        std::optional<Stride> stride = type->isIntOrPtrTy() ? evaluate(instruction) : std::nullopt;
        if (stride && !fits(stride->step, span, type)) stride.reset();
        auto [entry, isNew] = strides_.try_emplace(&instruction, stride);
        std::optional<Stride> &known = entry->second;
        if (!isNew && (!known || (stride && stride->step != known->step))) stride.reset();
        changed |= isNew || stride != known;
        known = stride;
      }
    }
  }
}

std::optional<Stride> Strides::operator[](const Value *value) const {
  return divergence_.variesInX(value) ? strides_.lookup(value) : exact(0);
}

void Strides::hint(LoadInst &load, int64_t step) {
  Constant *number = ConstantInt::getSigned(Type::getInt64Ty(load.getContext()), step);
  load.setMetadata(hintKind, MDNode::get(load.getContext(), ConstantAsMetadata::get(number)));
}

bool Strides::hasHint(const Instruction &load) { return load.getMetadata(hintKind); }

std::optional<Stride> Strides::evaluate(const Instruction &instruction) const {
  std::optional<Stride> derived;
  if (markerOf(&instruction) == Marker::Lane) return exact(1);
  if (const auto *phi = dyn_cast<PHINode>(&instruction)) return ofPhi(*phi);
  if (const auto *address = dyn_cast<GetElementPtrInst>(&instruction)) return ofAddress(*address);
  if (const auto *conversion = dyn_cast<CastInst>(&instruction); conversion && !conversion->getSrcTy()->isIntegerTy(1))
    return ofCast(*conversion);
  if (const auto *operation = dyn_cast<BinaryOperator>(&instruction)) derived = ofArithmetic(*operation);
  if (isa<FreezeInst>(instruction)) {
    derived = (*this)[instruction.getOperand(0)];
    if (derived) derived = combine(*derived, *derived, derived->step);
  }
  if (isa<SelectInst>(instruction) && !divergence_.variesInX(instruction.getOperand(0))) {
    std::optional<Stride> a = (*this)[instruction.getOperand(1)], b = (*this)[instruction.getOperand(2)];
    if (a && b && a->step == b->step) derived = combine(*a, *b, a->step);
  }
  if (derived || instruction.getType()->isIntegerTy(1)) return derived;

  // The test of a guess also keeps the value clear of both ends of its range.
  std::optional<int64_t> step = likelyStep(instruction);
  return step ? std::optional(Stride{*step, true, true, true, true}) : std::nullopt;
}

std::optional<Stride> Strides::ofPhi(const PHINode &phi) const {
  if (divergence_.joins(divergence_.order().indexOf(phi.getParent()))) return std::nullopt;
  std::optional<Stride> result;
  for (const Value *incoming : phi.incoming_values()) {
    bool unvisited = isa<Instruction>(incoming) && divergence_.variesInX(incoming) && !strides_.contains(incoming);
    if (unvisited || isa<UndefValue>(incoming)) continue;
    std::optional<Stride> stride = (*this)[incoming];
    if (!stride || (result && result->step != stride->step)) return std::nullopt;
    result = combine(result.value_or(*stride), *stride, stride->step);
  }
  return result;
}

std::optional<Stride> Strides::ofAddress(const GetElementPtrInst &address) const {
  std::optional<Stride> result = (*this)[address.getPointerOperand()];
  SmallMapVector<Value *, APInt, 4> terms;
  APInt constant(64, 0);
  if (!result || !address.collectOffset(address.getDataLayout(), 64, terms, constant)) return std::nullopt;
  for (auto &[index, size] : terms) {
    std::optional<Stride> term = (*this)[unwrappedIndex(address, index)];
    if (!term || (!index->getType()->isIntegerTy(64) && divergence_.variesInX(index))) return std::nullopt;
    std::optional<int64_t> step = scaled(term->step, size.getSExtValue());
    if (!step) return std::nullopt;
    result = combine(*result, *term, result->step + *step);
  }
  return result;
}

std::optional<Stride> Strides::ofCast(const CastInst &cast) const {
  std::optional<Stride> source = (*this)[cast.getOperand(0)];
  if (!source) return std::nullopt;
  Stride result{.step = source->step, .conditional = source->conditional};
  switch (cast.getOpcode()) {
  case Instruction::SExt:
    result.exactSigned = true;
    result.conditional |= !source->exactSigned;
    return result;
  case Instruction::ZExt:
    result.exactSigned = result.exactUnsigned = true;
    result.conditional |= !source->exactUnsigned && !(cast.hasNonNeg() && source->exactSigned);
    return result;
  case Instruction::Trunc:
    result.exactSigned = cast.getSrcTy()->isIntegerTy(64) && cast.hasNoSignedWrap();
    result.exactUnsigned = cast.getSrcTy()->isIntegerTy(64) && cast.hasNoUnsignedWrap();
    return result;
  case Instruction::AddrSpaceCast: return result;
  case Instruction::PtrToInt:
  case Instruction::IntToPtr:
    return cast.getSrcTy()->isIntegerTy(64) || cast.getDestTy()->isIntegerTy(64) ? std::optional(result) : std::nullopt;
  default: return std::nullopt;
  }
}

std::optional<Stride> Strides::ofArithmetic(const BinaryOperator &operation) const {
  std::optional<Stride> a = (*this)[operation.getOperand(0)], b = (*this)[operation.getOperand(1)];
  if (!a || !b) return std::nullopt;
  const auto *constant = dyn_cast<ConstantInt>(operation.getOperand(1));
  if (constant && constant->getBitWidth() > 64) return std::nullopt;
  unsigned opcode = operation.getOpcode();

  std::optional<int64_t> step;
  if (isAddition(operation))
    step = a->step + b->step;
  else if (opcode == Instruction::Sub)
    step = a->step - b->step;
  else if (a->step == 0 && b->step == 0)
    step = 0;
  else if (opcode == Instruction::Mul && constant)
    step = scaled(a->step, constant->getSExtValue());
  else if (opcode == Instruction::Shl && constant && constant->getZExtValue() < 48)
    step = scaled(a->step, int64_t{1} << constant->getZExtValue());
  else if (opcode == Instruction::Xor && constant && constant->isMinusOne())
    step = -a->step;
  if (!step) return std::nullopt;

  Stride result = combine(*a, *b, *step);
  if (isa<OverflowingBinaryOperator>(operation)) {
    result.exactSigned &= operation.hasNoSignedWrap();
    result.exactUnsigned &= operation.hasNoUnsignedWrap() && !(constant && constant->isNegative());
  } else if (!isAddition(operation)) {
    result.exactSigned &= opcode == Instruction::Xor;
    result.exactUnsigned = false;
  }
  return result;
}

/// Whether the condition compares values that are likely the same in all lanes, or is seldom true for any lane.
bool Strides::isLikelyUniform(const Value *condition) const {
  const auto *test = dyn_cast<ICmpInst>(condition);
  std::optional<Stride> a = test ? (*this)[test->getOperand(0)] : std::nullopt,
                        b = a ? (*this)[test->getOperand(1)] : a;
  return b && (test->isEquality() || (a->step == 0 && b->step == 0));
}

/// The step that the value has in most tiles, away from the places where it is clamped or wraps around.
std::optional<int64_t> Strides::likelyStep(const Instruction &instruction) const {
  if (MDNode *hint = instruction.getMetadata(hintKind))
    return mdconst::extract<ConstantInt>(hint->getOperand(0))->getSExtValue();

  if (isa<MinMaxIntrinsic, SelectInst>(instruction)) {
    unsigned first = isa<SelectInst>(instruction) ? 1 : 0;
    std::optional<Stride> a = (*this)[instruction.getOperand(first)], b = (*this)[instruction.getOperand(first + 1)];
    if (!a || !b || (a->step == 0 && b->step == 0 && first && !isLikelyUniform(instruction.getOperand(0))))
      return std::nullopt;
    // An index that is mirrored at the edges runs forwards in between.
    if (a->step == -b->step) return std::abs(a->step);
    return a->step != 0 ? a->step : b->step;
  }
  if (const auto *call = dyn_cast<IntrinsicInst>(&instruction); call && call->getIntrinsicID() == Intrinsic::abs) {
    std::optional<Stride> stride = (*this)[call->getArgOperand(0)];
    return stride ? std::optional(stride->step) : std::nullopt;
  }
  if (isa<CastInst>(instruction)) return isLikelyUniform(instruction.getOperand(0)) ? std::optional(0) : std::nullopt;
  if (!isa<BinaryOperator>(instruction)) return std::nullopt;
  const Value *varying = instruction.getOperand(0), *operand = instruction.getOperand(1);
  if (instruction.isCommutative() && divergence_.variesInX(operand)) std::swap(varying, operand);
  std::optional<Stride> stride = (*this)[varying];
  if (!stride || divergence_.variesInX(operand)) return std::nullopt;
  return likelyStep(instruction.getOpcode(), stride->step, operand);
}

std::optional<int64_t> Strides::likelyStep(unsigned opcode, int64_t step, const Value *operand) const {
  const auto *constant = dyn_cast<ConstantInt>(operand);
  uint64_t value = constant ? constant->getLimitedValue() : 0;
  uint64_t reach = PowerOf2Ceil(std::abs(step) * span_);
  uint64_t changingBits = (reach - 1) & -(step & -step);
  switch (opcode) {
  case Instruction::And:
    if (constant && !(value & changingBits)) return 0;
    return !constant || (value & changingBits) == changingBits ? std::optional(step) : std::nullopt;
  case Instruction::Or:
  case Instruction::Xor: return value & changingBits ? std::nullopt : std::optional(step);
  case Instruction::URem:
  case Instruction::SRem: return !constant || value >= reach ? std::optional(step) : std::nullopt;
  case Instruction::LShr:
  case Instruction::AShr: value = uint64_t{1} << std::min<uint64_t>(value, 62); [[fallthrough]];
  case Instruction::UDiv:
  case Instruction::SDiv:
    if (!constant || value >= reach) return 0;
    return value && step % static_cast<int64_t>(value) == 0 ? std::optional(step / static_cast<int64_t>(value))
                                                            : std::nullopt;
  default: return std::nullopt;
  }
}

} // namespace weftc
