#include "compiler/cpu/regions/suspension.h"

#include "compiler/common/ir.h"
#include "compiler/cpu/regions/crossing_values.h"
#include "compiler/cpu/regions/private_arrays.h"
#include "compiler/cpu/regions/waiting_loops.h"
#include "compiler/simd/block_order.h"
#include "compiler/simd/markers.h"
#include "compiler/simd/normalize.h"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

using namespace llvm;

namespace weftc {
namespace {

// A work-item is suspended as soon as a round repeats the one before, and otherwise after this many rounds. Any bound
// is safe, but resumed code is slower, and with sub-group functions much slower.
constexpr unsigned maxLoopRounds = 4096, maxSubGroupLoopRounds = 1 << 20;
/// A round that polls the same values as the one before, as in a lock with a back-off, counts as this many.
constexpr unsigned fruitlessRoundWeight = 128;

// Each work-item has a state: twice the number of the point at which it is suspended, plus `idleBit`.
/// Its last round got nowhere. Such work-items are resumed one at a time, as they mostly compete for one lock.
constexpr uint32_t idleBit = 1;
constexpr uint32_t notSuspended = ~uint32_t{0};

bool needsWholeSubGroup(const Instruction &instruction) {
  return is_contained({Marker::Ballot, Marker::Shuffle, Marker::Lockstep}, markerOf(&instruction));
}

/// Adding zero is how OpenCL 1 reads atomically.
bool triesToWrite(const Instruction &poll) {
  const auto *update = dyn_cast<AtomicRMWInst>(&poll);
  if (!update) return isa<AtomicCmpXchgInst>(poll);
  const auto *operand = dyn_cast<Constant>(update->getValOperand());
  return !operand || !operand->isNullValue() ||
         !is_contained({AtomicRMWInst::Add, AtomicRMWInst::Or}, update->getOperation());
}

/// Zero for a type that is not worth the trouble.
Value *lowBits(IRBuilder<> &builder, Value *value) {
  Type *type = value->getType();
  if (!type->isIntOrPtrTy() && !type->isFloatingPointTy()) return builder.getInt32(0);
  value = builder.CreateFreeze(value);
  if (type->isPointerTy()) return builder.CreatePtrToInt(value, builder.getInt32Ty());
  return builder.CreateZExtOrTrunc(builder.CreateBitCast(value, builder.getIntNTy(type->getScalarSizeInBits())),
                                   builder.getInt32Ty());
}

class Suspender {
public:
  Suspender(Function &region, const ItemSpace &space, ScratchLayout &layout)
      : region_(region), space_(space), layout_(layout), builder_(region.getContext()) {}

  Suspension run() {
    start_ = &newEntryBlock(region_);
    Suspension result;
    {
      BlockOrder order(region_);
      SmallVector<Loop *> waiting = findWaitingLoops(order.loops());
      for (Loop *loop : waiting) result.loops.push_back(loop->getStartLoc());
      builder_.SetInsertPoint(start_);
      placePrivateArrays(builder_, groupScratchUsers(builder_, space_), layout_);
      findPoints(order, waiting);
    }
    stateOffset_ = layout_.reserve(sizeof(uint32_t), Align(4));
    for (ReturnInst *end : instructionsOf<ReturnInst>(region_)) {
      builder_.SetInsertPoint(end);
      builder_.CreateStore(builder_.getInt32(notSuspended), stateAddress());
    }
    SmallVector<BasicBlock *> resumptions;
    for (auto [number, point] : enumerate(points_)) resumptions.push_back(createPoint(point, number));
    DominatorTree dominators(region_);
    PromoteMemToReg(instructionsOf<AllocaInst>(region_), dominators);
    for (auto &[value, blocks] : findCrossingValues(region_, resumptions))
      if (!hoist(value)) save(*value, blocks);

    result.resume = createResume();
    for (const Point &point : points_) cutBefore(*point.resumption);
    EliminateUnreachableBlocks(region_);
    if (hasMeetings_) {
      builder_.SetInsertPoint(start_);
      builder_.CreateStore(builder_.getInt64(0), carriedSlot(builder_, ScatteredSlot), true);
    }
    return result;
  }

private:
  /// A place where work-items may be suspended.
  ///
  /// The lanes of a sub-group that are suspended at different times must still come to a sub-group function together.
  /// So there is a meeting before each such function, and at the end of each round of a loop around one. Once any lane
  /// is suspended, the others stop at their next meeting. Those at the earliest meeting go on first, when none is left
  /// in a waiting loop. That is the order of lockstep.
  struct Point {
    Instruction *place = nullptr; ///< It comes before this; or, if null, on the back edge to `header`.
    BasicBlock *header = nullptr;
    unsigned meetingRank = 0; ///< Zero if it is no meeting.

    // At the end of a round of a waiting loop:
    unsigned maxRounds = 0;
    AllocaInst *rounds = nullptr;
    AllocaInst *digest = nullptr, *lastDigest = nullptr; ///< Of what a round has polled.
    Value *standsStill = nullptr; ///< Whether the round tried for a lock, or hands on the values that it got.

    BranchInst *test = nullptr; ///< Its first successor suspends.
    BasicBlock *resumption = nullptr;
  };

  void findPoints(const BlockOrder &order, ArrayRef<Loop *> waiting) {
    df_iterator_default_set<BasicBlock *> reached;
    SmallSetVector<Loop *, 4> meetingLoops;
    for (Loop *loop : waiting)
      for (BasicBlock *block : depth_first_ext(loop->getHeader(), reached)) {
        auto first = find_if(*block, needsWholeSubGroup);
        if (first == block->end()) continue;
        hasMeetings_ = true;
        points_.push_back({.place = &*first, .meetingRank = order.indexOf(block)});
        for (Loop *outer = order.loops().getLoopFor(block); outer; outer = outer->getParentLoop())
          meetingLoops.insert(outer);
      }
    for (Loop *loop : order.loops().getLoopsInPreorder()) {
      bool meets = meetingLoops.contains(loop), waits = is_contained(waiting, loop);
      if (!meets && !waits) continue;
      points_.push_back({.header = loop->getHeader(), .meetingRank = meets ? order.tailOf(loop) : 0});
      if (waits) watchRounds(*loop, points_.back());
    }
    std::ranges::sort(points_, {}, &Point::meetingRank);
  }

  void watchRounds(const Loop &loop, Point &point) {
    SmallVector<Instruction *> body;
    for (BasicBlock *block : loop.blocks()) append_range(body, make_pointer_range(*block));
    point.maxRounds = point.meetingRank ? maxSubGroupLoopRounds : maxLoopRounds;

    builder_.SetInsertPoint(start_);
    for (AllocaInst **variable : {&point.rounds, &point.digest, &point.lastDigest})
      *variable = builder_.CreateAlloca(builder_.getInt32Ty());
    AllocaInst *attempted = builder_.CreateAlloca(builder_.getInt1Ty());
    builder_.SetInsertPoint(loop.getLoopPreheader()->getTerminator());
    restartCount(point);
    builder_.SetInsertPoint(loop.getHeader()->getFirstInsertionPt());
    builder_.CreateStore(builder_.getInt32(0), point.digest);
    builder_.CreateStore(builder_.getFalse(), attempted);
    for (Instruction *poll : body) {
      if (!pollsMemory(*poll)) continue;
      builder_.SetInsertPoint(poll->getNextNode());
      if (triesToWrite(*poll)) builder_.CreateStore(builder_.getTrue(), attempted);
      Value *bits = lowBits(builder_, isa<AtomicCmpXchgInst>(poll) ? builder_.CreateExtractValue(poll, 0) : poll);
      Value *old = builder_.CreateLoad(bits->getType(), point.digest);
      Value *turned = builder_.CreateIntrinsic(bits->getType(), Intrinsic::fshl, {old, old, builder_.getInt32(7)});
      builder_.CreateStore(builder_.CreateAdd(turned, bits), point.digest);
    }
    builder_.SetInsertPoint(loop.getLoopLatch()->getTerminator());
    point.standsStill = builder_.getTrue();
    for (PHINode &phi : point.header->phis()) {
      Value *old = lowBits(builder_, &phi),
            *next = lowBits(builder_, phi.getIncomingValueForBlock(loop.getLoopLatch()));
      point.standsStill = builder_.CreateAnd(builder_.CreateICmpEQ(old, next), point.standsStill);
    }
    point.standsStill = builder_.CreateOr(builder_.CreateLoad(builder_.getInt1Ty(), attempted), point.standsStill);
  }

  void restartCount(const Point &point) {
    builder_.CreateStore(builder_.getInt32(0), point.rounds);
    builder_.CreateStore(builder_.getInt32(0), point.lastDigest);
  }

  /// Suspension is a detour at first, so that the usual analyses tell which values are live. Returns the resumption.
  BasicBlock *createPoint(Point &point, unsigned number) {
    if (!point.place) point.place = backEdgeOf(*point.header)->getTerminator();
    builder_.SetInsertPoint(point.place);
    Value *idle = builder_.getFalse(), *suspends = builder_.getFalse();
    if (point.maxRounds) std::tie(idle, suspends) = countRound(point);
    if (point.maxRounds && point.meetingRank) {
      suspends = builder_.CreateIsNull(createMarker(builder_, Marker::Ballot, builder_.CreateNot(suspends)));
      idle = builder_.getFalse();
    }
    if (hasMeetings_) {
      // Volatile, since lanes that are elsewhere in the code write it too.
      Value *slot = carriedSlot(builder_, ScatteredSlot);
      Value *scattered = builder_.CreateLoad(builder_.getInt64Ty(), slot, true);
      if (point.maxRounds) {
        Value *leaving = builder_.CreateZExt(createMarker(builder_, Marker::Ballot, suspends), scattered->getType());
        builder_.CreateStore(scattered = builder_.CreateOr(scattered, leaving), slot, true);
      }
      if (point.meetingRank) suspends = builder_.CreateIsNotNull(scattered);
    }

    BasicBlock *head = point.place->getParent();
    Instruction *detour = SplitBlockAndInsertIfThen(suspends, point.place, false,
                                                    MDBuilder(region_.getContext()).createUnlikelyBranchWeights());
    point.test = cast<BranchInst>(head->getTerminator());
    builder_.SetInsertPoint(detour);
    Value *flag = builder_.CreateSelect(idle, builder_.getInt32(idleBit), builder_.getInt32(0));
    builder_.CreateStore(builder_.CreateOr(flag, 2 * number), stateAddress());
    noteSuspended();
    point.resumption = detour->getParent()->splitBasicBlock(detour);
    builder_.SetInsertPoint(detour);
    if (point.maxRounds) restartCount(point);
    return point.resumption;
  }

  /// Whether the round that has ended was idle, and whether the work-item is to be suspended.
  std::pair<Value *, Value *> countRound(const Point &point) {
    auto load = [&](AllocaInst *variable) { return builder_.CreateLoad(builder_.getInt32Ty(), variable); };
    Value *rounds = load(point.rounds), *digest = load(point.digest);
    Value *isFruitless =
        builder_.CreateAnd(builder_.CreateIsNotNull(rounds), builder_.CreateICmpEQ(digest, load(point.lastDigest)));
    builder_.CreateStore(digest, point.lastDigest);
    Value *weight = builder_.CreateSelect(isFruitless, builder_.getInt32(fruitlessRoundWeight), builder_.getInt32(1));
    builder_.CreateStore(builder_.CreateAdd(rounds, weight), point.rounds);
    Value *idle = builder_.CreateAnd(isFruitless, point.standsStill);
    return {idle, builder_.CreateOr(idle, builder_.CreateICmpUGE(rounds, builder_.getInt32(point.maxRounds)))};
  }

  /// A new block on the loop's back edge.
  BasicBlock *backEdgeOf(BasicBlock &header) {
    DominatorTree dominators(region_);
    BasicBlock *latch =
        *find_if(predecessors(&header), [&](BasicBlock *from) { return dominators.dominates(&header, from); });
    return SplitBlockPredecessors(&header, latch, "");
  }

  /// Moves a value that is the same throughout the region, such as an argument or an id, to its start. Resumed code
  /// then computes it again, and still knows whether it is uniform. False if the value is not of that kind.
  bool hoist(Value *value) {
    auto *instruction = dyn_cast<Instruction>(value);
    if (!instruction || instruction->getParent() == start_->getParent()) return true;
    if (unhoistable_.contains(instruction)) return false;
    if (!isRepeatable(*instruction) ||
        !all_of(instruction->operand_values(), [&](Value *operand) { return hoist(operand); }))
      return unhoistable_.insert(instruction), false;
    instruction->moveBefore(start_->getIterator());
    instruction->dropLocation();
    return true;
  }

  bool isRepeatable(const Instruction &instruction) const {
    if (std::optional<Marker> marker = markerOf(&instruction))
      return marker == Marker::Lane || marker == Marker::SubGroup;
    const auto *load = dyn_cast<LoadInst>(&instruction);
    if (load && load->isSimple() && getUnderlyingObject(load->getPointerOperand()) == region_.getArg(CarriedParameter))
      return true;
    return (!instruction.mayReadFromMemory() || instruction.hasMetadata(LLVMContext::MD_invariant_load)) &&
           isSafeToSpeculativelyExecute(&instruction);
  }

  /// Even a uniform value is saved for each work-item, as they are suspended in different rounds.
  void save(Instruction &value, ArrayRef<BasicBlock *> resumptions) {
    Type *type = value.getType();
    SmallVector<Type *, 2> parts{type};
    if (type->isStructTy()) parts.assign(type->subtype_begin(), type->subtype_end());
    SmallVector<Type *, 2> stored;
    SmallVector<uint64_t, 2> offsets;
    for (Type *part : parts) {
      stored.push_back(part->isIntOrIntVectorTy(1) ? part->getWithNewBitWidth(32) : part);
      offsets.push_back(layout_.reserve(value.getDataLayout().getTypeAllocSize(stored.back()), Align(4)));
    }
    auto addressOf = [&](IRBuilder<> &builder, unsigned part) {
      return groupScratchUsers(builder, space_)
          .own(builder, offsets[part], value.getDataLayout().getTypeAllocSize(stored[part]));
    };
    auto reload = [&](IRBuilder<> &builder) {
      Value *whole = PoisonValue::get(type);
      for (unsigned part = 0; part < parts.size(); part++) {
        Value *piece = builder.CreateTrunc(builder.CreateAlignedLoad(stored[part], addressOf(builder, part), Align(1)),
                                           parts[part]);
        whole = type->isStructTy() ? builder.CreateInsertValue(whole, piece, part) : piece;
      }
      return whole;
    };
    carryThroughMemory(value, resumptions, reload, [&](IRBuilder<> &builder, Value *whole) {
      for (unsigned part = 0; part < parts.size(); part++) {
        Value *piece = type->isStructTy() ? builder.CreateExtractValue(whole, part) : whole;
        builder.CreateAlignedStore(builder.CreateZExt(piece, stored[part]), addressOf(builder, part), Align(1));
      }
    });
  }

  Function *createResume() {
    ValueToValueMapTy copies;
    Function &resume = *CloneFunction(&region_, copies);
    auto newBlock = [&] { return BasicBlock::Create(resume.getContext(), "", &resume); };
    auto leaveIf = [&](Value *condition, BasicBlock *target) {
      BasicBlock *next = newBlock();
      builder_.CreateCondBr(condition, target, next);
      builder_.SetInsertPoint(next);
    };
    for (const Point &point : points_) {
      cutBefore(*cast<BasicBlock>(copies[point.resumption]));
      if (point.meetingRank) cast<BranchInst>(copies[point.test])->setCondition(builder_.getTrue());
    }
    BasicBlock *first = &resume.front(), *end = newBlock(), *later = newBlock();
    first->getTerminator()->eraseFromParent();
    builder_.SetCurrentDebugLocation({});
    builder_.SetInsertPoint(first);
    Value *state = builder_.CreateLoad(builder_.getInt32Ty(), stateAddress());
    Value *turn = builder_.CreateLoad(builder_.getInt32Ty(), carriedSlot(builder_, TurnSlot));
    Value *allAlone = builder_.CreateLoad(builder_.getInt32Ty(), carriedSlot(builder_, AloneSlot));
    unsigned firstMeeting = count_if(points_, [](const Point &point) { return point.meetingRank == 0; });
    Value *awaitsTurn =
        builder_.CreateAnd({builder_.CreateIsNotNull(builder_.CreateAnd(builder_.CreateOr(state, allAlone), idleBit)),
                            builder_.CreateICmpULT(state, builder_.getInt32(2 * firstMeeting)),
                            builder_.CreateICmpNE(turn, resume.getArg(IdParameter))});
    SmallVector<Value *> goesOn;
    for (auto [number, point] : enumerate(points_)) {
      Value *condition = builder_.CreateICmpEQ(builder_.CreateLShr(state, 1), builder_.getInt32(number));
      if (point.meetingRank) {
        Value *behind =
            createMarker(builder_, Marker::Ballot, builder_.CreateICmpULT(state, builder_.getInt32(2 * number)));
        condition = builder_.CreateAnd(condition, builder_.CreateIsNull(behind));
      }
      goesOn.push_back(condition);
    }
    leaveIf(builder_.CreateICmpEQ(state, builder_.getInt32(notSuspended)), end);
    leaveIf(awaitsTurn, later);
    for (auto [point, condition] : zip(points_, goesOn)) leaveIf(condition, cast<BasicBlock>(copies[point.resumption]));
    builder_.CreateBr(later);
    builder_.SetInsertPoint(later);
    noteSuspended();
    builder_.CreateBr(end);
    createPlainReturn(*end);
    EliminateUnreachableBlocks(resume);
    return &resume;
  }

  /// Makes the work-item return in place of going on to the resumption.
  static void cutBefore(BasicBlock &resumption) {
    BasicBlock *before = resumption.getSinglePredecessor();
    before->getTerminator()->eraseFromParent();
    createPlainReturn(*before);
  }

  Value *stateAddress() { return groupScratchUsers(builder_, space_).own(builder_, stateOffset_, sizeof(uint32_t)); }
  void noteSuspended() { builder_.CreateStore(builder_.getInt64(1), carriedSlot(builder_, SuspendedSlot)); }

  Function &region_;
  const ItemSpace &space_;
  ScratchLayout &layout_;
  IRBuilder<> builder_;
  Instruction *start_ = nullptr; ///< Ends the code that resumed work-items run too.
  SmallVector<Point> points_;    ///< Meetings come last, in the order of lockstep.
  bool hasMeetings_ = false;
  uint64_t stateOffset_ = 0;
  SmallPtrSet<Instruction *, 16> unhoistable_;
};

} // namespace

Suspension suspendWaitingLoops(Function &region, const ItemSpace &space, ScratchLayout &layout) {
  if (classifyWaiting(region) == Waiting::Never) return {};
  return Suspender(region, space, layout).run();
}

} // namespace weftc
