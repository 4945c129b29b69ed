#include "compiler/cpu/regions/barrier_regions.h"

#include "compiler/common/ir.h"
#include "compiler/cpu/regions/private_arrays.h"
#include "compiler/cpu/regions/recurrences.h"
#include "compiler/cpu/regions/rematerialize.h"
#include "compiler/cpu/regions/waiting_loops.h"
#include "compiler/simd/normalize.h"
#include "compiler/simd/strides.h"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;

namespace weftc {
namespace {

class Splitter {
public:
  Splitter(Function &item, const ItemSpace &space, ScratchLayout &layout)
      : item_(item), space_(space), layout_(layout), mayWait_(classifyWaiting(item) == Waiting::ForAnyItem) {}

  Regions run() {
    IRBuilder<> builder(&newEntryBlock(item_));
    placePrivateArrays(builder, groupScratchUsers(builder, space_), layout_);
    if (!callsTo(item_, exchangePrimitive).empty()) {
      Value *block = groupScratchUsers(builder, space_).block(builder, layout_.reserve(8, Align(8)));
      lowerCalls(item_, exchangePrimitive,
                 [&](IRBuilder<> &here, CallInst &call) { return here.CreateAddrSpaceCast(block, call.getType()); });
    }
    for (CallInst *barrier : callsTo(item_, barrierPrimitive)) {
      resumptions_.push_back(barrier->getParent()->splitBasicBlock(barrier->getNextNode()));
      barrier->eraseFromParent();
    }
    splitRecurrences(resumptions_, Divergence(item_, seeds()));
    rematerialize(findCrossingValues(item_, resumptions_), Divergence(item_, seeds()));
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

  /// What a work-item reads after it has waited, as under a lock, may differ from what another read at that address.
  SmallVector<Divergence::Seed> seeds() const {
    SmallVector<Divergence::Seed> all = idSeeds(item_);
    if (!mayWait_) return all;
    DominatorTree dominators(item_);
    LoopInfo loops(dominators);
    df_iterator_default_set<BasicBlock *> reached;
    reached.insert(resumptions_.begin(), resumptions_.end());
    for (const Loop *loop : findWaitingLoops(loops))
      for (BasicBlock *block : depth_first_ext(loop->getHeader(), reached))
        for (Instruction &load : *block)
          if (isa<LoadInst>(load) && !load.hasMetadata(LLVMContext::MD_invariant_load)) all.emplace_back(&load, OnBoth);
    return all;
  }

  void carryValues() {
    CrossingValues crossing = findCrossingValues(item_, resumptions_);
    SmallVector<Slot> slots;
    {
      Divergence divergence(item_, seeds());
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
      return groupScratchUsers(builder, space_)
          .own(builder, slot.offset, item_.getDataLayout().getTypeAllocSize(slot.type));
    return carriedSlot(builder, FirstValueSlot + slot.offset + (toWrite ? regions_.carriedSlots : 0));
  }

  void carry(Instruction &value, ArrayRef<BasicBlock *> resumptions, const Slot &slot) {
    auto reload = [&](IRBuilder<> &builder) {
      LoadInst *load = builder.CreateAlignedLoad(slot.type, addressOf(builder, slot, false), Align(4));
      if (slot.stride && slot.type == value.getType()) Strides::hint(*load, slot.stride->step);
      return builder.CreateTrunc(load, value.getType());
    };
    carryThroughMemory(value, resumptions, reload, [&](IRBuilder<> &builder, Value *current) {
      builder.CreateAlignedStore(builder.CreateZExt(current, slot.type), addressOf(builder, slot, true), Align(4));
    });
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
      if (successor != 0) builder.CreateStore(builder.getInt64(successor), carriedSlot(builder, NextRegionSlot));
      if (awaited_) builder.CreateStore(builder.getInt32(successor), addressOf(builder, *awaited_, true));
    }
    return region;
  }

  Function &item_;
  const ItemSpace &space_;
  ScratchLayout &layout_;
  const bool mayWait_;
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
