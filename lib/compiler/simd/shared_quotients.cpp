#include "compiler/simd/shared_quotients.h"

#include "compiler/common/ir.h"
#include "compiler/simd/markers.h"
#include "compiler/simd/strides.h"

#include <llvm/Analysis/ValueTracking.h>

using namespace llvm;

namespace weftc {
namespace {

/// Where the divisor is not known. Kernels written for GPUs mostly divide by the size of a warp, or of a row.
constexpr unsigned usualTeam = 32;

/// How many neighbouring work-items are likely to have the same quotient. Zero if the instruction is no such division.
uint64_t teamSize(const Instruction &instruction, const Divergence &divergence, const Strides &strides) {
  if (!divergence.variesInX(&instruction) || !mayBeSharedQuotient(instruction)) return 0;
  // A quotient that was kept across a barrier.
  if (isa<LoadInst>(instruction)) return strides[&instruction] && strides[&instruction]->step == 0 ? usualTeam : 0;
  if (divergence.variesInX(instruction.getOperand(1))) return 0;
  std::optional<Stride> dividend = strides[instruction.getOperand(0)];
  const auto *divisor = dyn_cast<ConstantInt>(instruction.getOperand(1));
  if (!dividend || dividend->step != 1) return 0;
  if (!divisor) return usualTeam;
  uint64_t size =
      instruction.isShift() ? uint64_t{1} << divisor->getLimitedValue(30) : divisor->getLimitedValue(1 << 30);
  // Rows may start anywhere among the multiples of another number, so few of them may cross one.
  return isPowerOf2_64(size) ? size : size / 8;
}

/// Adds what computes the value from ids and arguments, operands first. False if more than that goes into it.
bool collectSources(Value *value, SetVector<Instruction *> &sources) {
  auto *instruction = dyn_cast<Instruction>(value);
  if (!instruction || sources.contains(instruction)) return true;
  // `guardDivisions` will keep a division from trapping.
  bool isFixed = isa<LoadInst>(instruction)
                     ? instruction->hasMetadata(LLVMContext::MD_invariant_load) || Strides::hasHint(*instruction)
                     : instruction->isIntDivRem() || isSafeToSpeculativelyExecute(instruction);
  if (!isFixed ||
      !all_of(instruction->operand_values(), [&](Value *operand) { return collectSources(operand, sources); }))
    return false;
  return sources.insert(instruction), true;
}

SmallVector<CallInst *> sharedValues(Function &function) {
  SmallVector<CallInst *> calls = instructionsOf<CallInst>(function);
  erase_if(calls, [](CallInst *call) { return markerOf(call) != Marker::Shared; });
  return calls;
}

} // namespace

bool mayBeSharedQuotient(const Instruction &instruction) {
  return instruction.isIntDivRem() || is_contained({Instruction::LShr, Instruction::AShr}, instruction.getOpcode()) ||
         Strides::hasHint(instruction);
}

unsigned markSharedQuotients(Function &region, ArrayRef<Divergence::Seed> ids, unsigned lanes) {
  SetVector<Instruction *> sources;
  SmallPtrSet<Instruction *, 4> divisions;
  uint64_t span = UINT32_MAX;
  {
    Divergence divergence(region, ids);
    Strides strides(divergence, lanes, ids.front().first);
    for (Instruction &instruction : instructions(region)) {
      uint64_t team = teamSize(instruction, divergence, strides);
      SetVector<Instruction *> more = team >= lanes ? sources : SetVector<Instruction *>();
      if (team < lanes || !collectSources(&instruction, more)) continue;
      sources = std::move(more);
      divisions.insert(&instruction);
      span = std::min(span, team);
    }
  }
  if (divisions.empty()) return 0;

  IRBuilder<> builder(&newEntryBlock(region));
  for (Instruction *source : sources) {
    source->moveBefore(builder.GetInsertPoint());
    if (!divisions.contains(source)) continue;
    bool isSigned = source->getOpcode() == Instruction::SRem;
    if (!isSigned && source->getOpcode() != Instruction::URem) {
      CallInst *shared = createMarker(builder, Marker::Shared, source);
      source->replaceUsesWithIf(shared, [&](Use &use) { return use.getUser() != shared; });
      continue;
    }
    Value *dividend = source->getOperand(0), *divisor = source->getOperand(1);
    Value *quotient = builder.CreateBinOp(isSigned ? Instruction::SDiv : Instruction::UDiv, dividend, divisor);
    Value *start = builder.CreateMul(createMarker(builder, Marker::Shared, quotient), divisor);
    replaceAndErase(*source, builder.CreateSub(dividend, start, "", !isSigned, isSigned));
  }
  return span;
}

bool assumeSharedQuotients(Function &tile) {
  SmallVector<CallInst *> calls = sharedValues(tile);
  for (CallInst *call : calls) {
    IRBuilder<> builder(call);
    Value *own = builder.CreateFreeze(call->getArgOperand(0)), *first = createMarker(builder, Marker::First, own);
    refuseTileIf(createMarker(builder, Marker::Any, builder.CreateICmpNE(own, first)), *call);
    replaceAndErase(*call, first);
  }
  return !calls.empty();
}

void forgetSharedQuotients(Function &tile) {
  for (CallInst *call : sharedValues(tile)) replaceAndErase(*call, call->getArgOperand(0));
}

} // namespace weftc
