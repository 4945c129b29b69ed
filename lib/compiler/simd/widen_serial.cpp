#include "compiler/simd/widen_serial.h"

#include "compiler/common/ir.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/Transforms/Utils/LoopUtils.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

using namespace llvm;

namespace weftc {
namespace {

/// The operands of this many lanes fit in the scalar registers.
constexpr unsigned batchLanes = 8;

/// One update stands for those of the whole tile. Each lane sees what the lanes before it would have left.
void combineUpdates(AtomicRMWInst &update, Intrinsic::ID reduction, WideValues &values) {
  IRBuilder<> &builder = values.builder;
  unsigned lanes = values.tile.lanes;
  AtomicRMWInst::BinOp operation = update.getOperation();
  AtomicRMWInst::BinOp combination = operation == AtomicRMWInst::Sub ? AtomicRMWInst::Add : operation;
  Value *neutral = builder.CreateVectorSplat(lanes, getReductionIdentity(reduction, update.getType(), {}));
  auto shifted = [&](Value *vector, unsigned distance) {
    return builder.CreateShuffleVector(neutral, vector, createSequentialMask(lanes - distance, lanes, 0));
  };
  auto combine = [&](Value *first, Value *second) { return buildAtomicRMWValue(combination, builder, first, second); };
  // For each instance, what all earlier lanes contribute.
  SmallVector<Value *> earlier;
  Value *total = neutral;
  for (Instance instance : values.instances(OnBoth)) {
    Value *operands =
        builder.CreateSelect(values.active(instance, OnBoth), values.vector(update.getValOperand(), instance), neutral);
    if (!update.use_empty()) {
      Value *scan = shifted(operands, 1);
      for (unsigned distance = 1; distance < lanes; distance *= 2) scan = combine(scan, shifted(scan, distance));
      earlier.push_back(
          combine(scan, builder.CreateVectorSplat(lanes, builder.CreateUnaryIntrinsic(reduction, total))));
    }
    total = combine(total, operands);
  }
  Instruction *combined = update.clone();
  combined->setOperand(0, values.get(update.getPointerOperand(), {}));
  combined->setOperand(1, builder.CreateUnaryIntrinsic(reduction, total));
  builder.Insert(combined);
  for (Value *contribution : earlier)
    values.define(&update,
                  buildAtomicRMWValue(operation, builder, builder.CreateVectorSplat(lanes, combined), contribution));
}

/// The lanes of vectors are read and written through memory, since the lane is only known at run time.
class LaneLoop {
public:
  LaneLoop(Instruction &instruction, WideValues &values)
      : instruction_(instruction), values_(values), builder_(values.builder) {
    for (Value *operand : instruction.operand_values())
      for (auto [part, type] : enumerate(partTypes(operand->getType())))
        if (values.dependence(operand) & OnX) operands_[{operand, part}] = laneArray(type);
    for (Type *part : partTypes(instruction.getType())) results_.push_back(laneArray(part));
  }

  Parts emit(Instance instance, Dependence dependence) {
    for (auto [source, array] : operands_)
      builder_.CreateStore(toMemory(values_.get(source.first, instance, source.second)), array);
    Value *active = values_.active(instance, dependence);
    Value *all = builder_.CreateZExt(dependence & OnX ? values_.bits(active) : active, builder_.getInt32Ty());
    BasicBlock *done = values_.newBlock();
    if (dependence & OnX && isLocalUpdate(instruction_)) emitUnrolled(instance, active, done);
    BasicBlock *before = builder_.GetInsertBlock(), *body = values_.newBlock();
    builder_.CreateCondBr(builder_.CreateIsNull(all), done, body);

    builder_.SetInsertPoint(body);
    PHINode *left = builder_.CreatePHI(all->getType(), 2);
    Value *lane = builder_.CreateZExt(builder_.CreateBinaryIntrinsic(Intrinsic::cttz, left, builder_.getTrue()),
                                      builder_.getInt64Ty());
    insert(copyFor(instance, lane), lane);
    Value *rest = builder_.CreateAnd(left, builder_.CreateSub(left, builder_.getInt32(1)));
    left->addIncoming(all, before);
    left->addIncoming(rest, body);
    builder_.CreateCondBr(builder_.CreateIsNull(rest), done, body);

    builder_.SetInsertPoint(done);
    Parts parts;
    for (auto [type, array] : zip(partTypes(instruction_.getType()), results_)) {
      Type *stored = array->getAllocatedType();
      Value *result = builder_.CreateLoad(dependence & OnX ? stored : stored->getScalarType(), array);
      parts.push_back(builder_.CreateTrunc(result, result->getType()->getWithNewType(type)));
    }
    return parts;
  }

private:
  /// Goes on to `done` if all lanes are active.
  void emitUnrolled(Instance instance, Value *active, BasicBlock *done) {
    BasicBlock *some = values_.newBlock(), *all = values_.newBlock();
    builder_.CreateCondBr(builder_.CreateIsNull(builder_.CreateNot(values_.bits(active))), all, some);
    builder_.SetInsertPoint(all);
    // Operands come first, or their loads would wait for the address of the update before.
    for (unsigned first = 0; first < values_.tile.lanes; first += batchLanes) {
      auto copies = map_to_vector(seq(first, std::min(first + batchLanes, values_.tile.lanes)),
                                  [&](unsigned lane) { return copyFor(instance, builder_.getInt64(lane)); });
      for (auto [index, copy] : enumerate(copies)) insert(copy, builder_.getInt64(first + index));
    }
    builder_.CreateBr(done);
    builder_.SetInsertPoint(some);
  }

  Value *element(AllocaInst *array, Value *lane) {
    return builder_.CreateGEP(array->getAllocatedType()->getScalarType(), array, lane);
  }

  /// Loads the lane's operands. The copy is in no block yet.
  Instruction *copyFor(Instance instance, Value *lane) {
    Instruction *copy = instruction_.clone();
    for (Use &operand : copy->operands()) {
      Parts parts;
      for (auto [part, type] : enumerate(partTypes(operand->getType()))) {
        AllocaInst *array = operands_.lookup({operand.get(), part});
        parts.push_back(array ? builder_.CreateTrunc(builder_.CreateLoad(memoryType(type), element(array, lane)), type)
                              : values_.get(operand, instance, part));
      }
      operand.set(joinParts(builder_, operand->getType(), parts));
    }
    return copy;
  }

  void insert(Instruction *copy, Value *lane) {
    builder_.Insert(copy);
    if (instruction_.use_empty()) return;
    for (auto [part, array] : zip(splitIntoParts(builder_, copy), results_))
      builder_.CreateStore(toMemory(part), element(array, lane));
  }

  /// Conditions and integers of odd widths are extended, so that each lane has an address.
  static Type *memoryType(Type *type) {
    if (!type->isIntOrIntVectorTy()) return type;
    return type->getWithNewBitWidth(PowerOf2Ceil(std::max(type->getScalarSizeInBits(), 8U)));
  }
  Value *toMemory(Value *value) { return builder_.CreateZExt(value, memoryType(value->getType())); }
  AllocaInst *laneArray(Type *type) { return values_.temporary(values_.vectorType(memoryType(type))); }

  Instruction &instruction_;
  WideValues &values_;
  IRBuilder<> &builder_;
  MapVector<std::pair<Value *, unsigned>, AllocaInst *> operands_; ///< For each part of an operand that varies.
  SmallVector<AllocaInst *> results_;
};

} // namespace

bool isLocalUpdate(const Instruction &instruction) {
  const auto *update = dyn_cast<AtomicRMWInst>(&instruction);
  return update && update->getPointerAddressSpace() == LocalSpace;
}

std::optional<Intrinsic::ID> reductionFor(AtomicRMWInst::BinOp operation) {
  switch (operation) {
  case AtomicRMWInst::Add:
  case AtomicRMWInst::Sub: return Intrinsic::vector_reduce_add;
  case AtomicRMWInst::And: return Intrinsic::vector_reduce_and;
  case AtomicRMWInst::Or: return Intrinsic::vector_reduce_or;
  case AtomicRMWInst::Xor: return Intrinsic::vector_reduce_xor;
  case AtomicRMWInst::Max: return Intrinsic::vector_reduce_smax;
  case AtomicRMWInst::Min: return Intrinsic::vector_reduce_smin;
  case AtomicRMWInst::UMax: return Intrinsic::vector_reduce_umax;
  case AtomicRMWInst::UMin: return Intrinsic::vector_reduce_umin;
  default: return std::nullopt;
  }
}

void widenSerially(Instruction &instruction, WideValues &values) {
  auto *update = dyn_cast<AtomicRMWInst>(&instruction);
  if (update && values.dependence(update->getPointerOperand()) == Uniform)
    if (std::optional<Intrinsic::ID> reduction = reductionFor(update->getOperation()))
      return combineUpdates(*update, *reduction, values);

  Dependence dependence = values.dependence(&instruction);
  // Direct calls go to the rare paths of built-ins.
  auto *call = dyn_cast<CallInst>(&instruction);
  if (instruction.isAtomic())
    values.remarks.push_back({Hindrance::Atomic, instruction.getDebugLoc()});
  else if (call && call->isIndirectCall())
    values.remarks.push_back({Hindrance::Print, instruction.getDebugLoc()});
  else if (!call && dependence & OnX)
    values.remarks.push_back({Hindrance::Irregular, instruction.getDebugLoc()});
  LaneLoop loop(instruction, values);
  for (Instance instance : values.instances(dependence)) values.define(&instruction, loop.emit(instance, dependence));
}

} // namespace weftc
