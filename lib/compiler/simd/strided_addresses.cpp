#include "compiler/simd/strided_addresses.h"

#include "compiler/common/ir.h"
#include "compiler/simd/lane_patterns.h"
#include "compiler/simd/markers.h"
#include "compiler/simd/memory_access.h"
#include "compiler/simd/narrow_addresses.h"
#include "compiler/simd/strides.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/PatternMatch.h>

using namespace llvm;

namespace weftc {
namespace {

/// How a base is represented. The first lane may be idle and hold a wrapped value, so the base of an index that gets
/// extended is computed in 64 bits from the start.
enum class Form : unsigned { Native, Signed, Unsigned };

/// Builds the scalar code for bases and their conditions, each next to the value that it describes.
class BaseBuilder {
public:
  BaseBuilder(Function &function, unsigned span)
      : divergence_(function), strides_(divergence_, span), patterns_(divergence_, span, function.getDataLayout()),
        span_(span), start_(&function.front().front()) {
    for (Instruction &instruction : instructions(function))
      if (!instruction.getType()->isVoidTy()) followers_[&instruction] = &**instruction.getInsertionPointAfterDef();
  }

  void mark(Instruction &access) {
    Use &address = access.getOperandUse(isa<LoadInst>(access) ? 0 : 1);
    std::optional<Stride> stride = strides_[address];
    if (!divergence_.variesInX(address)) return;
    IRBuilder<> builder(&access);
    if (std::optional<LanePattern> pattern =
            !stride || stride->conditional ? patterns_.ofAccess(access) : std::nullopt) {
      SmallVector<uint64_t> offsets(pattern->offsets.begin(), pattern->offsets.end());
      return address.set(createMarker(builder, Marker::Strided,
                                      {PoisonValue::get(address->getType()), pattern->base,
                                       ConstantDataVector::get(access.getContext(), offsets), builder.getTrue()}));
    }
    if (!stride) return narrowGather(access, divergence_);
    if (isa<LoadInst>(access) && isInGridStrideLoop(access))
      access.setMetadata(leapsMetadata, MDNode::get(access.getContext(), {}));
    Value *first = base(address, Form::Native), *condition = holds(address);
    if (stride->conditional) narrowGather(access, divergence_);
    Value *perLane = stride->conditional ? address.get() : PoisonValue::get(address->getType());
    address.set(createMarker(builder, Marker::Strided, {perLane, first, builder.getInt64(stride->step), condition}));
  }

  /// Whether any lane passes a bound depends on the first or the last lane alone.
  void simplifyVote(CallInst &any) {
    using namespace PatternMatch;
    Value *vote = any.getArgOperand(0), *value = nullptr, *bound = nullptr;
    bool isInverted = match(vote, m_Not(m_Value(vote)));
    if (match(vote, m_Not(m_Value(vote)))) isInverted = false;
    match(vote, m_Freeze(m_Value(vote)));
    CmpPredicate test;
    if (!match(vote, m_ICmp(test, m_Value(value), m_Value(bound))) || ICmpInst::isEquality(test)) return;
    ICmpInst::Predicate predicate = isInverted ? ICmpInst::getInversePredicate(test) : ICmpInst::Predicate(test);
    if (divergence_.variesInX(bound)) std::swap(value, bound), predicate = ICmpInst::getSwappedPredicate(predicate);
    std::optional<Stride> stride = strides_[value];
    if (divergence_.variesInX(bound) || !divergence_.variesInX(value) || !value->getType()->isIntegerTy() || !stride ||
        stride->conditional || !(ICmpInst::isSigned(predicate) ? stride->exactSigned : stride->exactUnsigned))
      return;
    Builder builder(&any);
    Value *extreme = extremeOf(builder, value, ICmpInst::isGT(predicate) || ICmpInst::isGE(predicate));
    any.setArgOperand(0, builder.CreateFreeze(builder.CreateICmp(predicate, extreme, bound)));
  }

private:
  using Builder = IRBuilder<>;

  /// In a row, of a value that does not wrap around there.
  Value *extremeOf(Builder &builder, Value *value, bool isGreatest) {
    int64_t step = strides_[value]->step, distance = isGreatest == (step > 0) ? step * (span_ - 1) : 0;
    return builder.CreateAdd(base(value, Form::Native), ConstantInt::getSigned(value->getType(), distance));
  }

  /// If the instruction limits a value that varies by one that does not, that operand.
  Use *clampedOperand(Instruction &instruction) const {
    return isa<MinMaxIntrinsic>(instruction) ? divergence_.varyingOperand(instruction) : nullptr;
  }

  /// Whether an index of the access is the work-item's own counter, and goes up by a step that is not a constant.
  bool isInGridStrideLoop(const Instruction &access) const {
    Loop *loop = divergence_.order().loops().getLoopFor(access.getParent());
    if (!loop || getLoadStoreAddressSpace(&access) != GlobalSpace) return false;
    return any_of(sumOfIndices(access).terms.keys(), [&](Value *index) {
      auto *counter = dyn_cast<PHINode>(isa<CastInst>(index) ? cast<CastInst>(index)->getOperand(0) : index);
      BinaryOperator *next = nullptr;
      Value *first = nullptr, *step = nullptr;
      return counter && counter->getParent() == loop->getHeader() && divergence_.variesInX(counter) &&
             matchSimpleRecurrence(counter, next, first, step) && !isa<Constant>(step);
    });
  }

  /// The original instruction that follows `value`. Code in front of it comes after all that was built before.
  Instruction *after(Value *value) const {
    auto *instruction = dyn_cast<Instruction>(value);
    return instruction ? followers_.at(instruction) : start_;
  }

  Type *typeOf(Value *value, Form form) const {
    return form == Form::Native ? value->getType() : Type::getInt64Ty(value->getContext());
  }

  Value *convert(Builder &builder, Value *value, Form form) const {
    return form == Form::Native ? value : builder.CreateIntCast(value, builder.getInt64Ty(), form == Form::Signed);
  }

  Value *base(Value *value, Form form) {
    if (value->getType()->isIntegerTy(64)) form = Form::Native;
    std::pair key{value, static_cast<unsigned>(form)};
    if (Value *known = bases_.lookup(key)) return known;
    if (auto *phi = dyn_cast<PHINode>(value); phi && divergence_.variesInX(phi))
      return mirror(*phi, typeOf(phi, form), bases_[key], [&](Value *incoming) { return base(incoming, form); });
    Value *result = computeBase(value, form);
    // A loop may have led back here and built it already.
    return bases_.try_emplace(key, result).first->second;
  }

  Value *computeBase(Value *value, Form form) {
    Builder builder(after(value));
    if (!divergence_.variesInX(value)) return convert(builder, value, form);
    auto &instruction = *cast<Instruction>(value);
    if (markerOf(value) == Marker::Lane) return ConstantInt::get(typeOf(value, form), 0);
    if (strides_[value]->guessed) {
      if (form != Form::Native) return convert(builder, base(value, Form::Native), form);
      if (Use *clamped = clampedOperand(instruction)) return builder.CreateFreeze(base(*clamped, form));
      return builder.CreateFreeze(createMarker(builder, Marker::First, value));
    }
    Value *source = instruction.getOperand(0);
    if (isa<SExtInst, ZExtInst>(instruction)) {
      std::optional<Form> exact = exactForm(instruction);
      Value *wide = exact ? base(source, *exact) : convert(builder, base(source, Form::Native), formOf(instruction));
      return builder.CreateTrunc(wide, typeOf(value, form));
    }
    if (isa<TruncInst>(instruction)) return builder.CreateTrunc(base(source, Form::Native), typeOf(value, form));
    if (isa<FreezeInst>(instruction)) return base(source, form);
    if (isa<SelectInst>(instruction)) {
      Value *chosen = base(instruction.getOperand(1), form);
      return builder.CreateSelect(source, chosen, base(instruction.getOperand(2), form));
    }
    auto operands = map_to_vector(instruction.operand_values(), [&](Value *operand) { return base(operand, form); });
    if (auto *address = dyn_cast<GetElementPtrInst>(value))
      return builder.CreateGEP(address->getSourceElementType(), operands[0], ArrayRef(operands).drop_front());
    if (auto *conversion = dyn_cast<CastInst>(value))
      return builder.CreateCast(conversion->getOpcode(), operands[0], value->getType());
    return builder.CreateBinOp(isAddition(instruction) ? Instruction::Add : cast<BinaryOperator>(value)->getOpcode(),
                               operands[0], operands[1]);
  }

  Value *holds(Value *value) {
    std::optional<Stride> stride = strides_[value];
    if (!stride->conditional) return ConstantInt::getTrue(value->getContext());
    if (Value *known = conditions_.lookup(value)) return known;
    if (auto *phi = dyn_cast<PHINode>(value))
      return mirror(*phi, Type::getInt1Ty(phi->getContext()), conditions_[phi], [&](Value *in) { return holds(in); });
    Value *result = computeCondition(*cast<Instruction>(value), *stride);
    return conditions_.try_emplace(value, result).first->second;
  }

  Value *computeCondition(Instruction &instruction, const Stride &stride) {
    Builder builder(after(&instruction));
    if (Use *clamped = clampedOperand(instruction)) return testClamp(builder, *clamped);
    if (stride.guessed) return testGuess(builder, instruction, stride.step);
    Value *result = builder.getTrue();
    auto *address = dyn_cast<GetElementPtrInst>(&instruction);
    for (Value *operand : instruction.operand_values())
      result = builder.CreateAnd(holds(address ? unwrappedIndex(*address, operand) : operand), result);
    if (isa<SExtInst, ZExtInst>(instruction) && !exactForm(instruction)) {
      Value *first = base(instruction.getOperand(0), Form::Native);
      unsigned bits = first->getType()->getIntegerBitWidth();
      bool isSigned = formOf(instruction) == Form::Signed;
      result = builder.CreateAnd(result, staysWithin(builder, first, stride.step,
                                                     isSigned ? APInt::getSignedMinValue(bits) : APInt::getZero(bits),
                                                     APInt::getAllOnes(bits)));
    }
    return result;
  }

  /// Whether the limit changes no lane.
  Value *testClamp(Builder &builder, Use &clamped) {
    auto &clamp = *cast<MinMaxIntrinsic>(clamped.getUser());
    unsigned bits = clamp.getType()->getIntegerBitWidth();
    Value *isLinear = holds(clamped), *extreme = extremeOf(builder, clamped, clamp.isMin());
    Value *isWithin = builder.CreateICmp(ICmpInst::getNonStrictPredicate(clamp.getPredicate()), extreme,
                                         clamp.getOperand(1 - clamped.getOperandNo()));
    return builder.CreateAnd({isLinear, isWithin,
                              staysWithin(builder, base(&clamp, Form::Native), strides_[clamped]->step,
                                          APInt::getZero(bits), APInt::getSignedMaxValue(bits))});
  }

  Value *testGuess(Builder &builder, Instruction &value, int64_t step) {
    Value *first = base(&value, Form::Native), *lane = createMarker(builder, Marker::Lane);
    Type *type = value.getType(), *offsetType = type->isPointerTy() ? builder.getInt64Ty() : type;
    Value *offset =
        builder.CreateMul(builder.CreateZExtOrTrunc(lane, offsetType), ConstantInt::getSigned(offsetType, step));
    Value *expected = type->isPointerTy() ? builder.CreatePtrAdd(first, offset) : builder.CreateAdd(first, offset);
    Value *differs = builder.CreateFreeze(builder.CreateICmpNE(&value, expected));
    Value *result = builder.CreateNot(createMarker(builder, Marker::AnyInRow, differs));
    unsigned bits = offsetType->getIntegerBitWidth();
    if (bits == 64) return result;
    return builder.CreateAnd(result,
                             staysWithin(builder, first, step, APInt::getZero(bits), APInt::getSignedMaxValue(bits)));
  }

  /// Whether a whole row that starts at `first` lies between `lowest` and `lowest + range`.
  Value *staysWithin(Builder &builder, Value *first, int64_t step, const APInt &lowest, const APInt &range) const {
    uint64_t reach = std::abs(step) * (span_ - 1);
    Value *above = builder.CreateSub(first, builder.getInt(step < 0 ? lowest + reach : lowest));
    return builder.CreateICmpULE(above, builder.getInt(range - reach));
  }

  static Form formOf(const Instruction &extension) { return isa<SExtInst>(extension) ? Form::Signed : Form::Unsigned; }

  /// The form in which the operand of an extension already has the stride, if there is one.
  std::optional<Form> exactForm(const Instruction &extension) const {
    Stride source = *strides_[extension.getOperand(0)];
    if (source.exactSigned && (isa<SExtInst>(extension) || extension.hasNonNeg())) return Form::Signed;
    if (source.exactUnsigned && isa<ZExtInst>(extension)) return Form::Unsigned;
    return std::nullopt;
  }

  /// `entry` learns of the new phi before its operands are built, since they may lead back to it.
  static Value *mirror(PHINode &phi, Type *type, Value *&entry, function_ref<Value *(Value *)> operandFor) {
    PHINode *result = PHINode::Create(type, phi.getNumIncomingValues(), "", phi.getIterator());
    entry = result;
    for (Use &incoming : phi.incoming_values())
      result->addIncoming(operandFor(incoming), phi.getIncomingBlock(incoming));
    return result;
  }

  Divergence divergence_;
  Strides strides_;
  LanePatterns patterns_;
  unsigned span_;
  Instruction *start_;
  DenseMap<std::pair<Value *, unsigned>, Value *> bases_;
  DenseMap<Value *, Value *> conditions_;
  DenseMap<Instruction *, Instruction *> followers_;
};

} // namespace

void markStridedAddresses(Function &function, unsigned span) {
  narrowIndices(function);
  BaseBuilder builder(function, span);
  SmallVector<Instruction *> all = instructionsOf<Instruction>(function);
  for (Instruction *instruction : all) {
    if (isa<LoadInst, StoreInst>(instruction) && !instruction->isAtomic() && hasRegularType(*instruction))
      builder.mark(*instruction);
    if (markerOf(instruction) == Marker::Any) builder.simplifyVote(*cast<CallInst>(instruction));
  }
}

} // namespace weftc
