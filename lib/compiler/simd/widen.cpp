#include "compiler/simd/widen.h"

#include "compiler/common/compile_error.h"
#include "compiler/common/ir.h"
#include "compiler/simd/markers.h"
#include "compiler/simd/memory_access.h"
#include "compiler/simd/shuffle_lanes.h"
#include "compiler/simd/vector_division.h"
#include "compiler/simd/wide_values.h"
#include "compiler/simd/widen_calls.h"
#include "compiler/simd/widen_memory.h"
#include "compiler/simd/widen_serial.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Support/KnownBits.h>

using namespace llvm;

namespace weftc {
namespace {

bool isScalar(const Value *value) { return !value->getType()->isVectorTy(); }

bool hasVectorForm(const CallInst &call, const Divergence &divergence) {
  Intrinsic::ID intrinsic = call.getIntrinsicID();
  if (!isTriviallyVectorizable(intrinsic) && !isa<WithOverflowInst>(call) && !call.hasFnAttr(elementwiseAttribute))
    return false;
  return all_of(call.args(), [&](const Use &argument) {
    bool staysScalar = isVectorIntrinsicWithScalarOpAtArg(intrinsic, argument.getOperandNo(), nullptr);
    return isScalar(argument) && !(staysScalar && divergence.variesInX(argument));
  });
}

bool hasVectorForm(Instruction &instruction, const Divergence &divergence) {
  if (instruction.isAtomic()) return false;
  if (auto *call = dyn_cast<CallInst>(&instruction)) return hasVectorForm(*call, divergence);
  if (isa<LoadInst, StoreInst>(instruction)) return hasRegularType(instruction);
  if (isa<PHINode, FreezeInst, SelectInst, ExtractValueInst, InsertValueInst>(instruction)) return true;
  if (isa<ExtractElementInst, InsertElementInst>(instruction))
    return isa<ConstantInt>(instruction.getOperand(instruction.getNumOperands() - 1));
  return isa<BinaryOperator, UnaryOperator, CastInst, CmpInst, GetElementPtrInst>(instruction) &&
         isScalar(&instruction) && isScalar(instruction.getOperand(0));
}

class Widener {
public:
  Widener(Function &scalar, Tile tile, const VectorUnit &unit, const TargetTransformInfo &target)
      : scalar_(scalar), target_(target), divergence_(scalar), values_(divergence_, tile, unit, scalar.getContext()),
        builder_(values_.builder), memory_(values_, target) {}

  void buildInto(Function &wide, Remarks &remarks) {
    ReversePostOrderTraversal<Function *> blocks(&scalar_);
    for (BasicBlock *block : blocks) starts_[block] = BasicBlock::Create(wide.getContext(), block->getName(), &wide);
    builder_.SetInsertPoint(&wide.front());
    for (auto [from, to] : zip(scalar_.args(), wide.args())) defineParameter(from, to);
    for (BasicBlock *block : blocks) {
      builder_.SetInsertPoint(starts_[block]);
      values_.mask = builder_.getTrue();
      for (Instruction &instruction : *block) widen(instruction);
      ends_[block] = builder_.GetInsertBlock();
    }
    for (BasicBlock *block : blocks)
      for (PHINode &phi : block->phis()) completePhi(phi);
    append_range(remarks, values_.remarks);
  }

private:
  void defineParameter(Argument &scalar, Argument &wide) {
    wide.setName(scalar.getName());
    values_.define(&scalar, splitIntoParts(builder_, &wide));
  }

  void widen(Instruction &instruction) {
    builder_.SetCurrentDebugLocation(instruction.getDebugLoc());
    if (instruction.isTerminator()) return widenTerminator(instruction);
    std::optional<Marker> marker = markerOf(&instruction);
    if (marker == Marker::Mask) values_.mask = instruction.getOperand(0);
    if (marker == Marker::Mask || marker == Marker::Strided || marker == Marker::Lockstep) return;
    if (isa<FenceInst>(instruction)) return void(builder_.Insert(instruction.clone()));
    auto *call = dyn_cast<CallInst>(&instruction);
    if (call && call->hasFnAttr(vectorCallAttribute) && divergence_.variesInX(call)) return widenCall(*call, values_);
    if (!marker && !hasVectorForm(instruction, divergence_)) return widenSerially(instruction, values_);
    // Vector accesses cannot be volatile. Without the fence, two that another thread is meant to tell apart could
    // merge.
    if (instruction.isVolatile() && divergence_.variesInX(&instruction) &&
        !is_contained({PrivateSpace, LocalSpace}, getLoadStoreAddressSpace(&instruction)))
      builder_.CreateFence(AtomicOrdering::SequentiallyConsistent, SyncScope::SingleThread);
    if (auto *load = dyn_cast<LoadInst>(&instruction)) return memory_.widen(*load);
    if (auto *store = dyn_cast<StoreInst>(&instruction)) return memory_.widen(*store);

    for (Instance instance : values_.instances(divergence_[&instruction])) {
      if (marker)
        values_.define(call, widenMarker(*marker, *call, instance));
      else if (call)
        values_.define(call, widenElementwise(*call, instance));
      else
        values_.define(&instruction, widenParts(instruction, instance));
    }
  }

  void widenTerminator(Instruction &terminator) {
    Instruction *copy = builder_.Insert(terminator.clone());
    copy->setMetadata(LLVMContext::MD_loop, nullptr);
    for (Use &operand : copy->operands()) {
      if (divergence_[operand] != Uniform) throw InternalError("a divergent branch is left after linearising");
      auto *target = dyn_cast<BasicBlock>(operand);
      operand.set(target ? starts_[target] : values_.get(operand, {}));
    }
  }

  Value *widenMarker(Marker marker, CallInst &call, Instance instance) {
    if (marker == Marker::Lane)
      return values_.sequence(call.getType(), int64_t{instance.column} * values_.tile.lanes, 1);
    if (marker == Marker::Row) return builder_.getInt32(instance.row);
    Value *operand = call.getArgOperand(0);
    if (marker == Marker::First) return builder_.CreateExtractElement(values_.vector(operand, instance), uint64_t{0});
    if (marker == Marker::Shuffle)
      return shuffleLanes(values_.vector(operand, instance), values_.get(call.getArgOperand(1), instance), values_,
                          target_);
    if (marker != Marker::Ballot) return values_.anyOf(operand, instance, divergence_[&call]);
    Value *votes = builder_.CreateLogicalAnd(values_.active(instance, OnX), values_.vector(operand, instance));
    return builder_.CreateZExt(values_.bits(votes), call.getType());
  }

  Parts widenElementwise(CallInst &call, Instance instance) {
    Dependence dependence = divergence_[&call];
    Intrinsic::ID intrinsic = call.getIntrinsicID();
    SmallVector<Value *> arguments;
    for (auto [index, argument] : enumerate(call.args())) {
      bool staysScalar = isVectorIntrinsicWithScalarOpAtArg(intrinsic, index, nullptr);
      arguments.push_back(values_.operand(argument, instance, staysScalar ? Uniform : dependence));
    }
    auto types = map_to_vector(partTypes(call.getType()), [&](Type *part) { return widenType(part, dependence); });
    Type *result = call.getType()->isStructTy() ? StructType::get(call.getContext(), types) : types[0];

    CallInst *wide = nullptr;
    if (intrinsic) {
      wide = builder_.CreateIntrinsic(result, intrinsic, arguments);
    } else {
      Function *callee = call.getCalledFunction();
      std::string name = callee->getName().str() + (dependence & OnX ? "." + std::to_string(values_.tile.lanes) : "");
      auto *type =
          FunctionType::get(result, map_to_vector(arguments, [](Value *value) { return value->getType(); }), false);
      wide =
          builder_.CreateCall(callee->getParent()->getOrInsertFunction(name, type, callee->getAttributes()), arguments);
    }
    wide->copyIRFlags(&call);
    if (!result->isStructTy()) return {wide};
    return map_to_vector<4>(seq<unsigned>(types.size()),
                            [&](unsigned part) { return builder_.CreateExtractValue(wide, part); });
  }

  Parts widenParts(Instruction &instruction, Instance instance) {
    Parts parts;
    for (auto [part, type] : enumerate(partTypes(instruction.getType())))
      parts.push_back(widenPart(instruction, instance, part, widenType(type, divergence_[&instruction])));
    return parts;
  }

  Value *widenPart(Instruction &instruction, Instance instance, unsigned part, Type *type) {
    auto operand = [&](unsigned index, unsigned ofPart) {
      return values_.operand(instruction.getOperand(index), instance, divergence_[&instruction], ofPart);
    };
    switch (instruction.getOpcode()) {
    case Instruction::PHI: return builder_.CreatePHI(type, instruction.getNumOperands());
    case Instruction::Freeze: return builder_.CreateFreeze(operand(0, part));
    case Instruction::ExtractElement:
    case Instruction::ExtractValue: return operand(0, partIndex(instruction) + part);
    case Instruction::InsertElement:
    case Instruction::InsertValue: {
      unsigned first = partIndex(instruction), end = first + partTypes(instruction.getOperand(1)->getType()).size();
      return part >= first && part < end ? operand(1, part - first) : operand(0, part);
    }
    case Instruction::Select:
      return builder_.CreateSelectFMF(operand(0, instruction.getOperand(0)->getType()->isVectorTy() ? part : 0),
                                      operand(1, part), operand(2, part),
                                      isa<FPMathOperator>(instruction) ? &instruction : nullptr);
    default: return widenScalar(instruction, instance, type);
    }
  }

  /// The first part of the member that is extracted or inserted.
  static unsigned partIndex(Instruction &access) {
    Type *whole = access.getOperand(0)->getType();
    if (auto *extract = dyn_cast<ExtractValueInst>(&access)) return partsBefore(whole, extract->getIndices());
    if (auto *insert = dyn_cast<InsertValueInst>(&access)) return partsBefore(whole, insert->getIndices());
    auto *index = cast<ConstantInt>(access.getOperand(access.getNumOperands() - 1));
    return index->getLimitedValue(lengthOf(access.getOperand(0)) - 1);
  }

  Value *widenScalar(Instruction &instruction, Instance instance, Type *type) {
    // An address keeps its uniform operands as scalars, which is the form that gather instructions take.
    bool isAddress = isa<GetElementPtrInst>(instruction);
    auto operands = map_to_vector(instruction.operand_values(), [&](Value *operand) {
      return values_.operand(operand, instance, isAddress ? Uniform : divergence_[&instruction]);
    });
    if (auto *divisor = instruction.isIntDivRem() ? dyn_cast<ConstantInt>(instruction.getOperand(1)) : nullptr;
        divisor && type->isVectorTy() && type->isIntOrIntVectorTy(32) && divisor->getValue().ugt(2)) {
      unsigned bits = computeKnownBits(instruction.getOperand(0), instruction.getDataLayout()).countMaxActiveBits();
      if (bits <= 15 && divisor->getValue().isIntN(15))
        return divideSmallNumber(builder_, instruction.getOpcode(), operands[0], bits, divisor->getZExtValue());
    }
    if (instruction.isIntDivRem() && type->isVectorTy() && !isa<Constant>(operands[1])) {
      if (!divergence_.variesInX(instruction.getOperand(1)) &&
          computeKnownBits(instruction.getOperand(0), instruction.getDataLayout()).countMaxActiveBits() <= 32)
        return divideByReciprocal(builder_, instruction.getOpcode(), operands[0],
                                  values_.get(instruction.getOperand(1), instance));
      values_.remarks.push_back({Hindrance::Division, instruction.getDebugLoc()});
      if (type->getScalarSizeInBits() <= 32)
        return divideAsFloats(builder_, instruction.getOpcode(), operands[0], operands[1]);
    }

    Instruction *wide = instruction.clone();
    wide->mutateType(type);
    wide->dropUnknownNonDebugMetadata();
    for (auto [index, operand] : enumerate(operands)) wide->setOperand(index, operand);
    return builder_.Insert(wide);
  }

  void completePhi(PHINode &phi) {
    Dependence dependence = divergence_[&phi];
    for (Use &incoming : phi.incoming_values()) {
      BasicBlock *from = ends_.at(phi.getIncomingBlock(incoming));
      builder_.SetInsertPoint(from->getTerminator());
      for (Instance instance : values_.instances(dependence))
        for (unsigned part : seq<unsigned>(partTypes(phi.getType()).size())) {
          auto *wide = cast<PHINode>(values_.get(&phi, instance, part));
          int twin = wide->getBasicBlockIndex(from);
          wide->addIncoming(
              twin >= 0 ? wide->getIncomingValue(twin) : values_.operand(incoming, instance, dependence, part), from);
        }
    }
  }

  Type *widenType(Type *type, Dependence dependence) const {
    return dependence & OnX ? values_.vectorType(type) : type;
  }

  Function &scalar_;
  const TargetTransformInfo &target_;
  Divergence divergence_;
  WideValues values_;
  IRBuilder<> &builder_;
  MemoryWidener memory_;
  DenseMap<BasicBlock *, BasicBlock *> starts_, ends_;
};

} // namespace

Function *widen(Function &scalar, Tile tile, const VectorUnit &unit, const TargetTransformInfo &target,
                Remarks &remarks) {
  Function *wide =
      Function::Create(scalar.getFunctionType(), scalar.getLinkage(), scalar.getName() + ".wide", scalar.getParent());
  wide->copyAttributesFrom(&scalar);
  Widener(scalar, tile, unit, target).buildInto(*wide, remarks);
  return wide;
}

} // namespace weftc
