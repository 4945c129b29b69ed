#include "compiler/cpu/barrier_regions.h"

#include "compiler/common/ir.h"
#include "compiler/cpu/private_arrays.h"
#include "compiler/cpu/rematerialize.h"
#include "compiler/simd/normalize.h"
#include "compiler/simd/strides.h"

#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/SSAUpdater.h>

using namespace llvm;

namespace weftc {
namespace {

class Splitter {
public:
  Splitter(Function &item, const ItemSpace &space, ScratchLayout &layout)
      : item_(item), space_(space), layout_(layout) {}

  Regions run() {
    IRBuilder<> builder(&newEntryBlock(item_));
    placePrivateArrays(builder, scratchUsers(builder), layout_);
    if (!callsTo(item_, exchangePrimitive).empty()) {
      Value *block = scratchUsers(builder).block(builder, layout_.reserve(8, Align(8)));
      lowerCalls(item_, exchangePrimitive,
                 [&](IRBuilder<> &here, CallInst &call) { return here.CreateAddrSpaceCast(block, call.getType()); });
    }
    for (CallInst *barrier : callsTo(item_, barrierPrimitive)) {
      resumptions_.push_back(barrier->getParent()->splitBasicBlock(barrier->getNextNode()));
      barrier->eraseFromParent();
    }
    rematerialize(findCrossingValues(item_, resumptions_), Divergence(item_, idSeeds(item_)));
    SmallVector<Instruction *> all = instructionsOf<Instruction>(item_);
    for (Instruction *instruction : reverse(all))
      if (isInstructionTriviallyDead(instruction)) instruction->eraseFromParent();
    carryValues();

    for (unsigned region = 0; region <= resumptions_.size(); region++) regions_.all.push_back(extract(region));
    item_.eraseFromParent();
    return std::move(regions_);
  }

private:
  /// Where a value waits while the other work-items reach the barrier.
  struct Slot {
    bool uniform;
    uint64_t offset; ///< The index of a carried slot, or an offset in scratch memory.
    Type *type;
    std::optional<Stride> stride;
  };

  /// The padding keeps vectors aligned, and arrays from falling into the same cache sets.
  ScratchUsers scratchUsers(IRBuilder<> &builder) const {
    Function &function = *builder.GetInsertBlock()->getParent();
    Triplet sizes = space_.sizes(function);
    Value *items = builder.CreateMul(builder.CreateMul(sizes[0], sizes[1]), sizes[2]);
    Value *padded = builder.CreateAnd(builder.CreateAdd(items, builder.getInt32(weft::abi::scratchPadding - 1)), -16U);
    return {function.getArg(ScratchParameter), padded, space_.linearId(builder, function), space_.lanes > 1};
  }

  void carryValues() {
    CrossingValues crossing = findCrossingValues(item_, resumptions_);
    SmallVector<Slot> slots;
    {
      Divergence divergence(item_, idSeeds(item_));
      Strides strides(divergence, space_.lanes, item_.getArg(IdParameter));
      for (Instruction *value : crossing.keys())
        slots.push_back(newSlot(value->getType(), divergence[value] == Uniform, strides[value]));
      // Real kernels let some work-items return and take the rest through barriers, whatever the specification says.
      if (any_of(resumptions_, [&](BasicBlock *block) { return divergence.isPartial(block); }))
        awaited_ = newSlot(Type::getInt32Ty(item_.getContext()), false, {});
    }
    for (auto [entry, slot] : zip(crossing, slots)) carry(*entry.first, entry.second, slot);
  }

  Slot newSlot(Type *type, bool uniform, std::optional<Stride> stride) {
    // A condition is kept as wide as a lane.
    if (type->isIntegerTy(1)) type = Type::getInt32Ty(item_.getContext());
    uint64_t bytes = item_.getDataLayout().getTypeAllocSize(type);
    if (!uniform) return {false, layout_.reserve(bytes, Align(4)), type, stride};
    return {true, std::exchange(regions_.carriedSlots, regions_.carriedSlots + divideCeil(bytes, 8)), type, {}};
  }

  Value *addressOf(IRBuilder<> &builder, const Slot &slot, bool toWrite) const {
    if (!slot.uniform)
      return scratchUsers(builder).own(builder, slot.offset, item_.getDataLayout().getTypeAllocSize(slot.type));
    return builder.CreateConstInBoundsGEP1_64(builder.getInt64Ty(),
                                              builder.GetInsertBlock()->getParent()->getArg(CarriedParameter),
                                              1 + slot.offset + (toWrite ? regions_.carriedSlots : 0));
  }

  /// Makes each reload another definition of the value, and saves it at the barriers where it may have changed.
  void carry(Instruction &value, ArrayRef<BasicBlock *> resumptions, const Slot &slot) {
    SmallVector<Use *> uses(make_pointer_range(value.uses()));
    SmallVector<PHINode *> merges;
    SSAUpdater versions(&merges);
    versions.Initialize(value.getType(), "");
    versions.AddAvailableValue(value.getParent(), &value);
    SmallPtrSet<Value *, 4> reloads;
    for (BasicBlock *block : resumptions) {
      IRBuilder<> builder(block, block->begin());
      LoadInst *load = builder.CreateAlignedLoad(slot.type, addressOf(builder, slot, false), Align(4));
      if (slot.stride && slot.type == value.getType()) Strides::hint(*load, slot.stride->step);
      Value *reload = builder.CreateTrunc(load, value.getType());
      versions.AddAvailableValue(block, reload);
      reloads.insert(reload);
    }
    for (Use *use : uses) versions.RewriteUseAfterInsertions(*use);
    for (BasicBlock *block : resumptions) {
      BasicBlock *before = block->getSinglePredecessor();
      Value *current = versions.GetValueAtEndOfBlock(before);
      if (isOnly(current, reloads, merges)) continue;
      IRBuilder<> builder(before->getTerminator());
      builder.CreateAlignedStore(builder.CreateZExt(current, slot.type), addressOf(builder, slot, true), Align(4));
    }
  }

  /// Whether the value is one of `reloads` on every path through `merges`.
  static bool isOnly(Value *value, const SmallPtrSetImpl<Value *> &reloads, ArrayRef<PHINode *> merges) {
    SetVector<Value *> sources;
    sources.insert(value);
    for (size_t next = 0; next < sources.size(); next++) {
      if (is_contained(merges, sources[next]))
        sources.insert_range(cast<PHINode>(sources[next])->incoming_values());
      else if (!reloads.contains(sources[next]))
        return false;
    }
    return true;
  }

  Region extract(unsigned index) {
    ValueToValueMapTy copies;
    Region region{CloneFunction(&item_, copies)};
    Function &function = *region.function;
    LLVMContext &context = function.getContext();
    BasicBlock *first = cast<BasicBlock>(copies[index == 0 ? &item_.front() : resumptions_[index - 1]]);

    DenseMap<BasicBlock *, unsigned> successors;
    for (auto [barrier, resumption] : enumerate(resumptions_)) {
      BasicBlock *before = cast<BasicBlock>(copies[resumption])->getSinglePredecessor();
      before->getTerminator()->eraseFromParent();
      createPlainReturn(*before);
      successors[before] = barrier + 1;
    }
    IRBuilder<> builder(BasicBlock::Create(context, "", &function, &function.front()));
    BasicBlock *skip = nullptr;
    if (awaited_ && index != 0) {
      createPlainReturn(*(skip = BasicBlock::Create(context, "", &function)));
      Value *awaited = builder.CreateLoad(awaited_->type, addressOf(builder, *awaited_, false));
      builder.CreateCondBr(builder.CreateICmpEQ(awaited, builder.getInt32(index)), first, skip);
      region.successors.insert(0);
    } else {
      builder.CreateBr(first);
    }
    EliminateUnreachableBlocks(function);

    for (ReturnInst *end : instructionsOf<ReturnInst>(function)) {
      if (end->getParent() == skip) continue;
      unsigned successor = successors.lookup(end->getParent());
      region.successors.insert(successor);
      builder.SetInsertPoint(end);
      if (successor != 0) builder.CreateStore(builder.getInt64(successor), function.getArg(CarriedParameter));
      if (awaited_) builder.CreateStore(builder.getInt32(successor), addressOf(builder, *awaited_, true));
    }
    return region;
  }

  Function &item_;
  const ItemSpace &space_;
  ScratchLayout &layout_;
  SmallVector<BasicBlock *> resumptions_;
  /// The region that each work-item waits to run, if they may not all agree.
  std::optional<Slot> awaited_;
  Regions regions_;
};

} // namespace

void insertBarrierAfter(BasicBlock &latch) {
  DominatorTree dominators(*latch.getParent());
  BasicBlock *header =
      *find_if(successors(&latch), [&](BasicBlock *next) { return dominators.dominates(next, &latch); });
  IRBuilder<> builder(SplitEdge(&latch, header)->getTerminator());
  builder.CreateCall(latch.getModule()->getOrInsertFunction(barrierPrimitive, builder.getVoidTy()))->setConvergent();
}

Regions splitAtBarriers(Function &item, const ItemSpace &space, ScratchLayout &layout) {
  return Splitter(item, space, layout).run();
}

} // namespace weftc
