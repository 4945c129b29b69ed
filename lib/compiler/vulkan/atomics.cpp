#include "compiler/vulkan/atomics.h"

#include "binary/vulkan_abi.h"
#include "compiler/common/ir.h"
#include "compiler/vulkan/entry.h"

#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

using namespace llvm;

namespace weftc {
namespace {

AtomicOrdering orderOf(Instruction &atomic) {
  if (auto *swap = dyn_cast<AtomicCmpXchgInst>(&atomic)) return swap->getMergedOrdering();
  if (auto *update = dyn_cast<AtomicRMWInst>(&atomic)) return update->getOrdering();
  if (auto *fence = dyn_cast<FenceInst>(&atomic)) return fence->getOrdering();
  return isa<LoadInst>(atomic) ? cast<LoadInst>(atomic).getOrdering() : cast<StoreInst>(atomic).getOrdering();
}

/// Null for a load.
Value *operandOf(Instruction &atomic) {
  return isa<LoadInst>(atomic) ? nullptr : atomic.getOperand(isa<StoreInst>(atomic) ? 0 : atomic.getNumOperands() - 1);
}

Type *objectType(Instruction &atomic) { return (isa<LoadInst>(atomic) ? &atomic : operandOf(atomic))->getType(); }

/// Updates of one word are in one order, which then holds for all that each follows.
void orderSequentially(Instruction &atomic) {
  IRBuilder<> builder(&atomic);
  Value *word = loadBlockField(builder, builder.getPtrTy(GlobalSpace), offsetof(weft::abi::VulkanLaunch, fenceWord));
  builder.CreateAtomicRMW(AtomicRMWInst::Add, word, builder.getInt32(1), Align(4), AtomicOrdering::AcquireRelease);
}

/// Carries the operation out by a compare-and-swap of the `bytes` around its object.
void expandToSwaps(Instruction &atomic, unsigned bytes) {
  IRBuilder<> builder(&atomic);
  const AtomicOrdering order = orderOf(atomic);
  const SyncScope::ID scope = *getAtomicSyncScopeID(&atomic);
  Type *type = objectType(atomic), *word = builder.getIntNTy(bytes * 8);
  Type *bits = builder.getIntNTy(atomic.getDataLayout().getTypeSizeInBits(type));
  Value *pointer = pointerOf(atomic);
  Value *skew = bits == word ? builder.getInt64(0)
                             : builder.CreateAnd(builder.CreatePtrToInt(pointer, builder.getInt64Ty()), bytes - 1);
  Value *place = builder.CreatePtrAdd(pointer, builder.CreateNeg(skew));
  Value *shift = builder.CreateTrunc(builder.CreateShl(skew, 3), word);
  auto objectIn = [&](Value *whole) {
    return builder.CreateBitOrPointerCast(builder.CreateTrunc(builder.CreateLShr(whole, shift), bits), type);
  };
  LoadInst *first = builder.CreateAlignedLoad(word, place, Align(bytes));
  first->setAtomic(isa<LoadInst>(atomic) ? order : AtomicOrdering::Monotonic, scope);
  if (isa<LoadInst>(atomic)) return replaceAndErase(atomic, objectIn(first));

  BasicBlock *before = atomic.getParent(), *loop = SplitBlock(before, &atomic), *after = SplitBlock(loop, &atomic);
  builder.SetInsertPoint(loop->getTerminator());
  PHINode *seen = builder.CreatePHI(word, 2);
  Value *old = objectIn(seen), *next = operandOf(atomic), *result = old;
  if (auto *update = dyn_cast<AtomicRMWInst>(&atomic))
    next = buildAtomicRMWValue(update->getOperation(), builder, old, next);
  if (isa<AtomicCmpXchgInst>(atomic)) {
    Value *isExpected = builder.CreateICmpEQ(old, atomic.getOperand(1));
    next = builder.CreateSelect(isExpected, next, old);
    result =
        builder.CreateInsertValue(builder.CreateInsertValue(PoisonValue::get(atomic.getType()), old, 0), isExpected, 1);
  }
  Value *change =
      builder.CreateXor(builder.CreateBitOrPointerCast(old, bits), builder.CreateBitOrPointerCast(next, bits));
  Value *swap = builder.CreateAtomicCmpXchg(
      place, seen, builder.CreateXor(seen, builder.CreateShl(builder.CreateZExt(change, word), shift)), Align(bytes),
      order, AtomicCmpXchgInst::getStrongestFailureOrdering(order), scope);
  seen->addIncoming(first, before);
  seen->addIncoming(builder.CreateExtractValue(swap, 0), loop);
  ReplaceInstWithInst(loop->getTerminator(), BranchInst::Create(after, loop, builder.CreateExtractValue(swap, 1)));
  replaceAndErase(atomic, isa<StoreInst>(atomic) ? nullptr : result);
}

void makeOrdinary(Instruction &atomic) {
  if (auto *update = dyn_cast<AtomicRMWInst>(&atomic))
    lowerAtomicRMWInst(update);
  else if (auto *swap = dyn_cast<AtomicCmpXchgInst>(&atomic))
    lowerAtomicCmpXchgInst(swap);
  else if (auto *load = dyn_cast<LoadInst>(&atomic))
    load->setAtomic(AtomicOrdering::NotAtomic);
  else
    cast<StoreInst>(atomic).setAtomic(AtomicOrdering::NotAtomic);
}

} // namespace

void expandDoubleUpdates(Function &entry) {
  for (AtomicRMWInst *update : instructionsOf<AtomicRMWInst>(entry))
    if (update->getType()->isDoubleTy()) expandToSwaps(*update, sizeof(double));
}

uint32_t simplifyAtomics(Function &entry) {
  SmallVector<Instruction *> atomics = instructionsOf<Instruction>(entry);
  erase_if(atomics, [](Instruction *step) { return !step->isAtomic(); });
  for (Instruction *atomic : atomics)
    if (orderOf(*atomic) == AtomicOrdering::SequentiallyConsistent) orderSequentially(*atomic);
  erase_if(atomics, IsaPred<FenceInst>);

  auto spaceOf = [](Instruction *atomic) { return pointerOf(*atomic)->getType()->getPointerAddressSpace(); };
  auto sizeOf = [&](Instruction *atomic) -> uint32_t {
    return entry.getDataLayout().getTypeStoreSize(objectType(*atomic));
  };
  uint32_t localWordBytes = 4;
  for (Instruction *atomic : atomics)
    if (spaceOf(atomic) == LocalSpace) localWordBytes = std::max(localWordBytes, sizeOf(atomic));
  for (Instruction *atomic : atomics) {
    const uint32_t bytes = spaceOf(atomic) == LocalSpace ? localWordBytes : std::max(sizeOf(atomic), 4U);
    auto *update = dyn_cast<AtomicRMWInst>(atomic);
    if (spaceOf(atomic) == PrivateSpace)
      makeOrdinary(*atomic);
    else if (bytes != sizeOf(atomic) || !objectType(*atomic)->isIntegerTy() ||
             (update &&
              (update->getOperation() == AtomicRMWInst::Nand || update->getOperation() > AtomicRMWInst::UMin)))
      expandToSwaps(*atomic, bytes);
  }
  return localWordBytes;
}

} // namespace weftc
