#include "compiler/cpu/tune/streaming_stores.h"

#include "compiler/common/buffer_facts.h"
#include "compiler/common/ir.h"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace weftc {
namespace {

/// A core collects the pieces of only a few lines at a time.
constexpr uint64_t minStreamedBytes = 32;

bool mayRead(Instruction &instruction, Value *pointer) {
  if (!instruction.mayReadFromMemory()) return false;
  return any_of(instruction.operand_values(), [&](Value *operand) {
    return operand->getType()->isPtrOrPtrVectorTy() && !areInDifferentObjects(operand, pointer);
  });
}

/// The instruction demands an aligned address.
void stream(StoreInst &store, uint64_t bytes) {
  IRBuilder<> builder(&store);
  Value *address = builder.CreatePtrToInt(store.getPointerOperand(), builder.getInt64Ty());
  Instruction *aligned = nullptr, *unaligned = nullptr;
  SplitBlockAndInsertIfThenElse(builder.CreateIsNull(builder.CreateAnd(address, bytes - 1)), &store, &aligned,
                                &unaligned, MDBuilder(store.getContext()).createBranchWeights(31, 1));
  store.moveBefore(unaligned->getIterator());
  builder.SetInsertPoint(aligned);
  builder.CreateAlignedStore(store.getValueOperand(), store.getPointerOperand(), Align(bytes))
      ->setMetadata(LLVMContext::MD_nontemporal,
                    MDNode::get(store.getContext(), ConstantAsMetadata::get(builder.getInt32(1))));
}

} // namespace

void streamStores(Function &entry, Intrinsic::ID fence) {
  SmallVector<Instruction *> all = instructionsOf<Instruction>(entry);
  // No release would order such stores.
  if (any_of(all, [](Instruction *step) { return getAtomicSyncScopeID(step) == SyncScope::System; })) return;
  bool streams = false;
  for (StoreInst *store : instructionsOf<StoreInst>(entry)) {
    uint64_t bytes = entry.getDataLayout().getTypeStoreSize(store->getValueOperand()->getType());
    if (store->getPointerAddressSpace() != GlobalSpace || bytes < minStreamedBytes || !isPowerOf2_64(bytes)) continue;
    if (any_of(all, [&](Instruction *other) { return mayRead(*other, store->getPointerOperand()); })) continue;
    stream(*store, bytes);
    streams = true;
  }
  if (streams)
    for (ReturnInst *end : instructionsOf<ReturnInst>(entry)) IRBuilder<>(end).CreateIntrinsic(fence, {});
}

} // namespace weftc
