#include "compiler/cuda/memory_model.h"

#include "compiler/common/ir.h"
#include "compiler/common/memory_scopes.h"

#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace weftc {
namespace {

/// Returns the order that the operation had.
AtomicOrdering relax(Instruction &operation) {
  constexpr AtomicOrdering relaxed = AtomicOrdering::Monotonic;
  auto exchangeOrder = [&](auto *access) {
    AtomicOrdering order = access->getOrdering();
    access->setOrdering(relaxed);
    return order;
  };
  if (auto *load = dyn_cast<LoadInst>(&operation)) return exchangeOrder(load);
  if (auto *store = dyn_cast<StoreInst>(&operation)) return exchangeOrder(store);
  if (auto *update = dyn_cast<AtomicRMWInst>(&operation)) return exchangeOrder(update);
  auto &swap = cast<AtomicCmpXchgInst>(operation);
  AtomicOrdering order = swap.getMergedOrdering();
  swap.setSuccessOrdering(relaxed);
  swap.setFailureOrdering(relaxed);
  return order;
}

/// The GPU's atomic addition of floats flushes denormals, which only a tiny addend can tell. That one is subtracted
/// instead, for which LLVM makes a loop.
void keepDenormals(AtomicRMWInst &addition) {
  IRBuilder<> builder(&addition);
  Value *addend = addition.getValOperand();
  Value *isTiny = builder.CreateFCmpOLT(builder.CreateUnaryIntrinsic(Intrinsic::fabs, addend),
                                        ConstantFP::get(addend->getType(), 0x1p-100));
  Instruction *tiny = nullptr, *usual = nullptr;
  SplitBlockAndInsertIfThenElse(isTiny, &addition, &tiny, &usual);
  PHINode *old = IRBuilder<>(&addition).CreatePHI(addition.getType(), 2);
  addition.replaceAllUsesWith(old);
  addition.moveBefore(usual->getIterator());
  builder.SetInsertPoint(tiny);
  old->addIncoming(&addition, usual->getParent());
  old->addIncoming(builder.CreateAtomicRMW(AtomicRMWInst::FSub, addition.getPointerOperand(),
                                           builder.CreateFNeg(addend), addition.getAlign(), addition.getOrdering(),
                                           addition.getSyncScopeID()),
                   tiny->getParent());
}

SyncScope::ID nvptxScope(const Instruction &atomic) {
  bool isLocal = !isa<FenceInst>(atomic) &&
                 atomic.getOperand(isa<StoreInst>(atomic) ? 1 : 0)->getType()->getPointerAddressSpace() == LocalSpace;
  MemoryScope scope = isLocal ? MemoryScope::Group : scopeOf(atomic);
  if (scope == MemoryScope::AllDevices) return SyncScope::System;
  return atomic.getContext().getOrInsertSyncScopeID(scope == MemoryScope::Group ? "block" : "device");
}

} // namespace

void lowerSynchronization(Function &entry) {
  lowerCalls(entry, "__weft_barrier", [](IRBuilder<> &builder, CallInst &) {
    return builder.CreateIntrinsic(Intrinsic::nvvm_barrier_cta_sync_aligned_all, {builder.getInt32(0)});
  });
  for (AtomicRMWInst *update : instructionsOf<AtomicRMWInst>(entry))
    if (update->getOperation() == AtomicRMWInst::FAdd && update->getType()->isFloatTy()) keepDenormals(*update);
  for (Instruction *operation : instructionsOf<Instruction>(entry)) {
    if (!operation->isAtomic()) continue;
    SyncScope::ID scope = nvptxScope(*operation);
    setAtomicSyncScopeID(operation, scope);
    if (isa<FenceInst>(operation)) continue;
    AtomicOrdering order = relax(*operation);
    if (order == AtomicOrdering::SequentiallyConsistent)
      IRBuilder<>(operation).CreateFence(order, scope);
    else if (isReleaseOrStronger(order))
      IRBuilder<>(operation).CreateFence(AtomicOrdering::AcquireRelease, scope);
    if (isAcquireOrStronger(order) && !isa<StoreInst>(operation))
      IRBuilder<>(operation->getNextNode()).CreateFence(AtomicOrdering::AcquireRelease, scope);
  }
}

} // namespace weftc
