#include "compiler/cpu/regions/barrier_regions.h"

#include "compiler/common/buffer_facts.h"
#include "compiler/common/ir.h"
#include "compiler/cpu/regions/private_arrays.h"
#include "compiler/cpu/regions/recurrences.h"
#include "compiler/cpu/regions/rematerialize.h"
#include "compiler/cpu/regions/shared_slots.h"
#include "compiler/cpu/regions/waiting_loops.h"
#include "compiler/simd/normalize.h"
#include "compiler/simd/strides.h"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>

#include <cmath>

using namespace llvm;

namespace weftc {
namespace {

constexpr double usualRounds = 8;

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

    DominatorTree dominators(item_);
    LoopInfo loops(dominators);
    for (unsigned region = 0; region <= resumptions_.size(); region++) regions_.all.push_back(extract(region, loops));
    double total = sum_of(map_range(regions_.all, std::mem_fn(&Region::share)));
    for (Region &region : regions_.all) region.share /= total;
    item_.eraseFromParent();
    return std::move(regions_);
  }

private:
  /// Where a value waits while the other work-items reach the barrier.
  struct Slot {
    bool uniform;
    uint64_t offset; ///< The index of a carried slot, or an offset in scratch memory.
    Type *type;
    MDNode *origin = nullptr;
    std::optional<Stride> stride{};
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
      CrossingValues varying = crossing;
      varying.remove_if([&](const auto &entry) { return divergence[entry.first] == Uniform; });
      DenseMap<Instruction *, Instruction *> owners = shareSlots(varying);
      DenseMap<Instruction *, uint64_t> offsets;
      for (Instruction *value : crossing.keys()) {
        Type *type = slotType(*value);
        if (divergence[value] == Uniform) {
          slots.push_back({true, regions_.carriedSlots, type, describeOrigin(value)});
          regions_.carriedSlots += divideCeil(bytesOf(type), 8);
          continue;
        }
        auto [offset, isNew] = offsets.try_emplace(owners.at(value));
        if (isNew) offset->second = layout_.reserve(bytesOf(type), Align(4));
        slots.push_back({false, offset->second, type, describeOrigin(value), strides[value]});
      }
      // Real kernels let some work-items return and take the rest through barriers, whatever the specification says.
      if (any_of(resumptions_, [&](BasicBlock *block) { return divergence.isPartial(block); }))
        awaited_ = {false, layout_.reserve(4, Align(4)), Type::getInt32Ty(item_.getContext())};
    }
    for (auto [entry, slot] : zip(crossing, slots)) carry(*entry.first, entry.second, slot);
  }

  uint64_t bytesOf(Type *type) const { return item_.getDataLayout().getTypeAllocSize(type); }

  Value *addressOf(IRBuilder<> &builder, const Slot &slot, bool toWrite) const {
    if (!slot.uniform) return groupScratchUsers(builder, space_).own(builder, slot.offset, bytesOf(slot.type));
    return carriedSlot(builder, FirstValueSlot + slot.offset + (toWrite ? regions_.carriedSlots : 0));
  }

  void carry(Instruction &value, ArrayRef<BasicBlock *> resumptions, const Slot &slot) {
    auto reload = [&](IRBuilder<> &builder) {
      LoadInst *load = builder.CreateAlignedLoad(slot.type, addressOf(builder, slot, false), Align(4));
      if (slot.stride && slot.type == value.getType()) Strides::hint(*load, slot.stride->step);
      load->setMetadata(originMetadata, slot.origin);
      if (!slot.uniform) slotAccesses_[load] = slot.offset;
      return builder.CreateTrunc(load, value.getType());
    };
    carryThroughMemory(value, resumptions, reload, [&](IRBuilder<> &builder, Value *current) {
      Value *whole = builder.CreateZExt(current, slot.type);
      StoreInst *store = builder.CreateAlignedStore(whole, addressOf(builder, slot, true), Align(4));
      if (!slot.uniform) slotAccesses_[store] = slot.offset;
    });
  }

  /// A value that passes through a region unchanged is still in its slot.
  void dropNeedlessSaves(const ValueToValueMapTy &copies) const {
    DenseMap<Value *, uint64_t> reloads;
    for (auto [access, offset] : slotAccesses_)
      if (Value *copy = copies.lookup(access); isa_and_nonnull<LoadInst>(copy)) reloads[copy] = offset;
    for (auto [access, offset] : slotAccesses_)
      if (auto *save = dyn_cast_or_null<StoreInst>(copies.lookup(access))) {
        Value *source = save->getValueOperand();
        while (isa<PHINode>(source) && cast<PHINode>(source)->getNumIncomingValues() == 1)
          source = cast<PHINode>(source)->getIncomingValue(0);
        if (auto found = reloads.find(source); found != reloads.end() && found->second == offset)
          save->eraseFromParent();
      }
  }

  Region extract(unsigned index, const LoopInfo &loops) {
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
    dropNeedlessSaves(copies);
    for (BasicBlock &block : item_)
      if (Value *copy = copies.lookup(&block))
        region.share += cast<BasicBlock>(copy)->size() * std::pow(usualRounds, loops.getLoopDepth(&block));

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
  /// The saves and reloads of values that differ between work-items, with the offsets of their slots.
  MapVector<Instruction *, uint64_t> slotAccesses_;
  Regions regions_;
};

} // namespace

bool Regions::mayRepeat(unsigned region) const {
  SmallSetVector<unsigned, 2> reached = all[region].successors;
  for (size_t next = 0; next < reached.size(); next++)
    if (reached[next] != 0) reached.insert_range(all[reached[next]].successors);
  return region != 0 && reached.contains(region);
}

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
