#include "compiler/simd/assume_clamps.h"

#include "compiler/common/ir.h"
#include "compiler/simd/markers.h"
#include "compiler/simd/strides.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace weftc {
namespace {

/// With fewer, the tests at the loads cost less than running the tiles at the edges one vector at a time.
constexpr size_t minClampedLoads = 3;

/// Whether the value is the same wherever it is computed, and computing it is harmless.
bool isMovable(const Value *value) {
  const auto *step = dyn_cast<Instruction>(value);
  if (!step) return false;
  if (const auto *load = dyn_cast<LoadInst>(step))
    return load->hasMetadata(LLVMContext::MD_invariant_load) && isSafeToSpeculativelyExecute(load);
  return markerOf(step) == Marker::Lane || markerOf(step) == Marker::Row ||
         (isa<BinaryOperator, CastInst, GetElementPtrInst, MinMaxIntrinsic>(step) && !step->isIntDivRem());
}

/// The operand of a minimum or maximum that is meant to pass, if the other is a limit for the whole row.
Use *clampedOperand(Value *value, const Value *group, const Divergence &divergence, const Strides &strides) {
  auto *clamp = dyn_cast<MinMaxIntrinsic>(value);
  if (!clamp || !strides[clamp] || strides[clamp]->step == 0) return nullptr;
  Use *own = divergence.varyingOperand(*clamp);
  bool isKnownAtTheTop =
      all_of(sourcesOf(clamp, isMovable), [](Value *one) { return !isa<Instruction>(one) || isMovable(one); });
  return own && isKnownAtTheTop && is_contained(sourcesOf(*own, isMovable), group) ? own : nullptr;
}

Value *copyToTop(IRBuilder<> &builder, Value *value, DenseMap<Value *, Value *> &copies) {
  auto *original = dyn_cast<Instruction>(value);
  if (!original) return value;
  if (Value *known = copies.lookup(value)) return known;
  Instruction *copy = original->clone();
  for (Use &operand : copy->operands()) operand.set(copyToTop(builder, operand, copies));
  return copies[value] = builder.Insert(copy);
}

} // namespace

bool assumeClamps(Function &tile, unsigned span, const Value *group) {
  if (none_of(instructions(tile), IsaPred<MinMaxIntrinsic>)) return false;
  SetVector<Use *> clamped;
  size_t loads = 0;
  {
    Divergence divergence(tile);
    Strides strides(divergence, span);
    for (LoadInst *load : instructionsOf<LoadInst>(tile)) {
      if (!divergence.variesInX(load) || !strides[load->getPointerOperand()]) continue;
      bool isClamped = false;
      for (Value *source : sourcesOf(load->getPointerOperand(), isMovable))
        if (Use *own = clampedOperand(source, group, divergence, strides)) {
          clamped.insert(own);
          isClamped = true;
        }
      loads += isClamped;
    }
  }
  if (loads < minClampedLoads) return false;

  // Where an outer clamp sees the inner one's operand, the test of the inner one vouches for it.
  auto tests = map_to_vector(
      clamped, [](Use *own) { return std::pair(cast<MinMaxIntrinsic>(own->getUser()), own->getOperandNo()); });
  for (auto [clamp, own] : tests) clamp->replaceAllUsesWith(clamp->getOperand(own));
  Instruction &start = newEntryBlock(tile);
  IRBuilder<> builder(&start);
  DenseMap<Value *, Value *> copies;
  Value *anyBites = builder.getFalse();
  for (auto [clamp, own] : tests) {
    Value *limit = copyToTop(builder, clamp->getOperand(1 - own), copies);
    Value *bites = builder.CreateICmp(clamp->getPredicate(), limit, copyToTop(builder, clamp->getOperand(own), copies));
    anyBites = builder.CreateOr(createMarker(builder, Marker::Any, builder.CreateFreeze(bites)), anyBites);
  }
  for (MinMaxIntrinsic *clamp : make_first_range(tests)) clamp->eraseFromParent();
  refuseTileIf(anyBites, start);
  return true;
}

} // namespace weftc
