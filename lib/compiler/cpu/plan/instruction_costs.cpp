// The part of the cost model that prices one instruction.
#include "compiler/common/ir.h"
#include "compiler/cpu/plan/cost_model.h"
#include "compiler/cpu/target/cpu.h"
#include "compiler/cpu/tune/private_atomics.h"
#include "compiler/simd/markers.h"
#include "compiler/simd/narrow_addresses.h"
#include "compiler/simd/widen_calls.h"
#include "compiler/simd/widen_serial.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/ProfDataUtils.h>

#include <cmath>

using namespace llvm;

namespace weftc {
namespace {

/// How far a likely stride holds, before an index is clamped or wraps around.
constexpr double lanesBetweenBreaks = 512;

/// The share of gathers with a computed index that do not fit in a window.
constexpr double missedWindowShare = 0.5;

/// Beyond this many vectors of memory for each element of a record, lanes are loaded one by one.
constexpr unsigned maxDenseSpread = 4;

constexpr const char *vectorsOfMemoryKind = "weft.vectors";

std::optional<unsigned> vectorsOfMemory(const Instruction &access) {
  const MDNode *count = access.getMetadata(vectorsOfMemoryKind);
  if (!count) return std::nullopt;
  return mdconst::extract<ConstantInt>(count->getOperand(0))->getZExtValue();
}

/// A core has one divider, which takes several cycles for each operation.
bool needsDivider(const Instruction &instruction) {
  const auto *call = dyn_cast<IntrinsicInst>(&instruction);
  return instruction.getOpcode() == Instruction::FDiv || (call && call->getIntrinsicID() == Intrinsic::sqrt);
}

} // namespace

void CostModel::setVectorsOfMemory(Instruction &access, unsigned vectors) {
  Constant *count = ConstantInt::get(Type::getInt32Ty(access.getContext()), vectors);
  access.setMetadata(vectorsOfMemoryKind, MDNode::get(access.getContext(), ConstantAsMetadata::get(count)));
}

Function *CostModel::vectorCallee(const Instruction &instruction) {
  const auto *call = dyn_cast<CallInst>(&instruction);
  return call && call->hasFnAttr(vectorCallAttribute) ? call->getCalledFunction() : nullptr;
}

bool CostModel::runsLaneByLane(const Instruction &instruction) {
  const auto *call = dyn_cast<CallInst>(&instruction);
  return instruction.isAtomic() ||
         (call && !isa<IntrinsicInst>(call) && !markerOf(call) && !call->hasFnAttr(elementwiseAttribute));
}

double CostModel::throughput(const Instruction &instruction, Tile tile, const Strides &strides) const {
  const Cpu::Costs &costs = cpu_.costs();
  unsigned count = copies(&instruction, tile);
  if (isa<PHINode, ExtractElementInst, InsertElementInst>(instruction)) return 0;
  if (isa<BranchInst>(instruction)) return branchCost(instruction, tile, strides);
  if (const Function *callee = vectorCallee(instruction)) return count * callee->getInstructionCount() * costs.vector;
  if (runsLaneByLane(instruction)) return count * laneByLaneCost(instruction, tile.lanes);
  if (needsDivider(instruction) && divergence_.variesInX(&instruction))
    return std::max(registers(&instruction, tile, strides), 1U) * costs.division;
  if (tile.lanes == 1) return serialThroughput(instruction);
  if (const Value *address = getLoadStorePointerOperand(&instruction)) {
    // If a guess about the stride fails anywhere in a row, all of its vectors gather.
    bool mayFail = strides[address] && strides[address]->conditional && !vectorsOfMemory(instruction);
    double failures = mayFail ? tile.span() / lanesBetweenBreaks : 0;
    return count * (accessCost(instruction, tile.lanes, strides) + failures * tile.lanes * costs.gatherLane);
  }
  if (isVector(&instruction, tile, strides))
    return std::max(registers(&instruction, tile, strides), count) * costs.vector;
  return costs.scalar * (divergence_[&instruction] & OnY ? tile.rows : 1);
}

/// What all work-items share is hoisted out of the loop over them, and addressing modes absorb most of an address.
double CostModel::serialThroughput(const Instruction &instruction) const {
  const Cpu::Costs &costs = cpu_.costs();
  bool isHoisted = divergence_[&instruction] == Uniform &&
                   (!instruction.mayReadOrWriteMemory() || instruction.hasMetadata(LLVMContext::MD_invariant_load)) &&
                   !divergence_.order().loops().getLoopFor(instruction.getParent());
  if (isHoisted || isa<GetElementPtrInst, FreezeInst, BitCastInst>(instruction) || getSplatValue(&instruction) ||
      (isa<CastInst>(instruction) && instruction.getType()->isIntegerTy() &&
       instruction.getOperand(0)->getType()->isIntegerTy()))
    return 0;
  bool isAccess = isa<LoadInst, StoreInst>(instruction);
  Type *type = isAccess ? getLoadStoreType(&instruction) : instruction.getType();
  double vectors =
      type->isVectorTy() ? divideCeil(region_.getDataLayout().getTypeStoreSize(type), cpu_.vectors().bytes) : 1;
  return vectors * (isAccess                                          ? costs.access
                    : type->isVectorTy() || type->isFloatingPointTy() ? costs.vector
                                                                      : costs.scalar);
}

double CostModel::laneByLaneCost(const Instruction &instruction, unsigned lanes) const {
  const Cpu::Costs &costs = cpu_.costs();
  if (isa<FenceInst>(instruction)) return 0;
  bool locks = isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction) && !isPrivateAtomic(instruction) &&
               instruction.getOperand(0)->getType()->getPointerAddressSpace() != LocalSpace;
  double each = locks ? costs.atomic : costs.access;
  if (lanes == 1) return each + costs.access;
  // The updates of one address are combined.
  if (const auto *update = dyn_cast<AtomicRMWInst>(&instruction);
      update && divergence_[update->getPointerOperand()] == Uniform && reductionFor(update->getOperation()))
    return each + 2 * std::log2(lanes) * (costs.shuffle + costs.vector);
  // Idle lanes are skipped.
  const BasicBlock *block = instruction.getParent();
  const double active = lanes * likelihood(block, {}) / std::max(likelihood(block, {lanes}), 1e-9);
  if (instruction.use_empty()) return active * std::max(each, costs.extractedLane);
  // Results come back through memory, which the next vector load has to wait for.
  return active * std::max(each, 3 * costs.extractedLane) + costs.misprediction;
}

/// For one vector of work-items.
double CostModel::accessCost(const Instruction &access, unsigned lanes, const Strides &strides) const {
  const Cpu::Costs &costs = cpu_.costs();
  const Value *pointer = getLoadStorePointerOperand(&access);
  if (!divergence_.variesInX(pointer)) return costs.access;
  // Private arrays will be interleaved, so that the same element of all lanes is one vector.
  AddressSum address = sumOfIndices(access);
  if (isa<AllocaInst>(getUnderlyingObject(address.start)) &&
      none_of(address.terms.keys(), [&](Value *index) { return divergence_.variesInX(index); }))
    return costs.access;

  auto *record = dyn_cast<FixedVectorType>(getLoadStoreType(&access));
  unsigned elements = record ? record->getNumElements() : 1;
  uint64_t bytes = region_.getDataLayout().getTypeStoreSize(getLoadStoreType(&access));
  double transposition = elements * std::log2(elements) * costs.shuffle;
  const double oneByOne = lanes * (record                  ? costs.extractedLane
                                   : isa<LoadInst>(access) ? costs.gatherLane
                                                           : costs.scatterLane) +
                          transposition;
  // A shuffle takes its lanes from two vectors.
  if (std::optional<unsigned> vectors = vectorsOfMemory(access))
    return *vectors ? std::min(*vectors * costs.access + elements * divideCeil(*vectors, 2) * costs.shuffle, oneByOne)
                    : oneByOne;
  std::optional<Stride> stride = strides[pointer];
  if (uint64_t step = stride ? std::abs(stride->step) : 0; stride && step <= bytes * maxDenseSpread) {
    double spread = std::max(static_cast<double>(step) / bytes, 1.0);
    double vectors = divideCeil(bytes / elements * lanes, cpu_.vectors().bytes);
    return vectors * (elements * (spread * costs.access + (spread - 1) * costs.shuffle) + transposition);
  }
  if (!stride && isa<LoadInst>(access) && bytes <= 4 && isLikelyNear(pointer, strides))
    return lanes * costs.gatherLane * missedWindowShare;
  return oneByOne;
}

/// Whether only clamps, remainders and the like keep neighbouring lanes from neighbouring elements; see word_gather.h.
bool CostModel::isLikelyNear(const Value *pointer, const Strides &strides) const {
  constexpr size_t maxSources = 64;
  SmallSetVector<const Value *, 16> sources;
  sources.insert(pointer);
  for (size_t next = 0; next < sources.size(); next++) {
    const auto *source = dyn_cast<Instruction>(sources[next]);
    if (!source || !divergence_.variesInX(source) || strides[source]) continue;
    auto isSteady = [&](const Value *factor) { return strides[factor] && strides[factor]->step == 0; };
    if (next > maxSources || source->mayReadFromMemory() ||
        (source->getOpcode() == Instruction::Mul && !all_of(source->operand_values(), isSteady)))
      return false;
    sources.insert_range(source->operand_values());
  }
  return true;
}

/// Scalar code mispredicts a branch on data. Vector code tests whether any lane needs a side, and mispredicts that.
double CostModel::branchCost(const Instruction &branch, Tile tile, const Strides &strides) const {
  const Cpu::Costs &costs = cpu_.costs();
  const BlockOrder &order = divergence_.order();
  unsigned node = order.indexOf(branch.getParent());
  const auto *test = dyn_cast<ICmpInst>(branch.getOperand(0));
  bool isBound = test && all_of(test->operand_values(), [&](const Value *side) { return strides[side].has_value(); });
  if (!divergence_.splits(node) || isBound || hasBranchWeightMD(branch) ||
      (order[node].loop && order[node].loop->isLoopExiting(branch.getParent())))
    return costs.scalar;
  double taken =
      tile.lanes == 1 ? 0.5 : likelihood(branch.getSuccessor(0), tile) / likelihood(branch.getParent(), tile);
  return costs.scalar + costs.misprediction * std::max(taken * (1 - taken), 0.0) * (tile.lanes == 1 ? 1 : 4);
}

double CostModel::delay(const Instruction &instruction, Tile tile, const Strides &strides) const {
  const Cpu::Costs &costs = cpu_.costs();
  if (isa<PHINode, BitCastInst, GetElementPtrInst, ExtractElementInst, InsertElementInst>(instruction)) return 0;
  if (Function *callee = vectorCallee(instruction)) {
    auto [known, isNew] = calleeDelays_.try_emplace({callee, tile.lanes > 1});
    if (!isNew) return known->second;
    Body body(make_pointer_range(llvm::instructions(*callee)));
    auto chains = chainsFrom(nullptr, body, tile, strides);
    return known->second = *max_element(make_second_range(chains));
  }
  if (isa<LoadInst>(instruction))
    return costs.loadLatency + (tile.lanes > 1 ? accessCost(instruction, tile.lanes, strides) - costs.access : 0);
  if (needsDivider(instruction)) return costs.divisionLatency;
  if (instruction.getOpcode() == Instruction::Mul && isVector(&instruction, tile, strides))
    return costs.vectorProductLatency;
  if (instruction.getType()->isFPOrFPVectorTy()) return costs.floatLatency;
  return tile.lanes > 1 ? costs.vectorIntegerLatency : 1;
}

} // namespace weftc
