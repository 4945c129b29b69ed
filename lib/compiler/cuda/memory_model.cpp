#include "compiler/cuda/memory_model.h"

#include "compiler/common/ir.h"

#include <llvm/IR/IntrinsicsNVPTX.h>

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

} // namespace

void lowerSynchronization(Function &entry) {
  lowerCalls(entry, "__weft_barrier", [](IRBuilder<> &builder, CallInst &) {
    return builder.CreateIntrinsic(Intrinsic::nvvm_barrier_cta_sync_aligned_all, {builder.getInt32(0)});
  });
  SyncScope::ID block = entry.getContext().getOrInsertSyncScopeID("block"),
                device = entry.getContext().getOrInsertSyncScopeID("device");
  for (Instruction *operation : instructionsOf<Instruction>(entry)) {
    if (!operation->isAtomic()) continue;
    if (auto *fence = dyn_cast<FenceInst>(operation)) {
      fence->setSyncScopeID(device);
      continue;
    }
    Value *address = operation->getOperand(isa<StoreInst>(operation) ? 1 : 0);
    SyncScope::ID scope = address->getType()->getPointerAddressSpace() == LocalSpace ? block : device;
    setAtomicSyncScopeID(operation, scope);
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
