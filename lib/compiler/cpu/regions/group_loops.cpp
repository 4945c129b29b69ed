#include "compiler/cpu/regions/group_loops.h"

#include "compiler/common/buffer_facts.h"
#include "compiler/common/ir.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>

using namespace llvm;
using weft::abi::Launch;

namespace weftc {
namespace {

/// Lanes that are resumed together can keep undoing each other's work. So in one of this many passes each runs alone.
constexpr unsigned passesPerLonePass = 64;

class EntryBuilder {
public:
  EntryBuilder(Function &entry, const ItemSpace &space, const Regions &regions, ArrayRef<RegionCode> code)
      : entry_(entry), space_(space), regions_(regions), code_(code), builder_(newBlock()) {}

  void run() {
    Value *first = entry_.getArg(3), *last = entry_.getArg(4);
    for (unsigned parameter : {LaunchParameter, LocalParameter, ScratchParameter})
      arguments_[parameter] = entry_.getArg(parameter);
    arguments_[CarriedParameter] =
        builder_.CreateAlloca(ArrayType::get(builder_.getInt64Ty(), FirstValueSlot + 2 * regions_.carriedSlots));
    if (regions_.blockTableBytes) {
      AllocaInst *table = builder_.CreateAlloca(ArrayType::get(builder_.getInt8Ty(), regions_.blockTableBytes));
      table->setAlignment(Align(cacheLineBytes));
      builder_.CreateMemSet(table, builder_.getInt8(0), regions_.blockTableBytes, table->getAlign());
      builder_.CreateStore(table, slot(BlockTableSlot));
    }

    // The ids are divided out once, and then count on like an odometer.
    Triplet counts, ids;
    Value *rest = first;
    for (unsigned dimension = 0; dimension < 3; dimension++) {
      counts[dimension] = field(offsetof(Launch, groupCount), dimension);
      ids[dimension] = builder_.CreateAlloca(builder_.getInt64Ty());
      builder_.CreateStore(dimension == 2 ? rest : builder_.CreateURem(rest, counts[dimension]), ids[dimension]);
      rest = builder_.CreateUDiv(rest, counts[dimension]);
    }
    unevenLoop(first, last, [&](Value *index) {
      for (unsigned dimension = 0; dimension < 3; dimension++) {
        Value *id = arguments_[GroupParameter + dimension] = builder_.CreateLoad(builder_.getInt64Ty(), ids[dimension]);
        arguments_[SizeParameter + dimension] = sizeOfGroup(id, dimension);
      }
      Value *groups = builder_.getInt64(1);
      if (space_.mergedWidth) groups = mergeGroups(builder_.CreateSub(last, index), counts[0]);
      Value *step = groups;
      for (unsigned dimension = 0; dimension < 3; dimension++) {
        Value *next = builder_.CreateAdd(arguments_[GroupParameter + dimension], step);
        Value *carry = builder_.CreateICmpEQ(next, counts[dimension]);
        builder_.CreateStore(builder_.CreateSelect(carry, builder_.getInt64(0), next), ids[dimension]);
        step = builder_.CreateZExt(carry, step->getType());
      }
      runGroup();
      return groups;
    });
    builder_.CreateRetVoid();
  }

private:
  BasicBlock *newBlock() { return BasicBlock::Create(entry_.getContext(), "", &entry_); }
  Value *field(size_t offset, unsigned dimension) {
    return loadLaunchField(builder_, builder_.getInt64Ty(), offset, dimension);
  }

  Value *sizeOfGroup(Value *id, unsigned dimension) {
    if (space_.isSizeKnown()) return builder_.getInt32(space_.specialization.localSize[dimension]);
    Value *full = field(offsetof(Launch, localSize), dimension), *all = field(offsetof(Launch, globalSize), dimension);
    Value *left = builder_.CreateSub(all, builder_.CreateMul(id, full));
    return builder_.CreateTrunc(builder_.CreateBinaryIntrinsic(Intrinsic::umin, full, left), builder_.getInt32Ty());
  }

  /// Makes one group of the next ones, up to the end of their row, and returns their number.
  Value *mergeGroups(Value *left, Value *rowLength) {
    Value *groups = builder_.CreateSub(rowLength, arguments_[GroupParameter]);
    for (Value *limit : {left, static_cast<Value *>(builder_.getInt64(space_.maxMergedGroups))})
      groups = builder_.CreateBinaryIntrinsic(Intrinsic::umin, groups, limit);
    arguments_[SizeParameter] =
        builder_.CreateMul(builder_.CreateTrunc(groups, builder_.getInt32Ty()), builder_.getInt32(space_.mergedWidth));
    return groups;
  }

  /// Runs `body` at least once.
  void loop(Value *first, Value *end, unsigned step, function_ref<void(Value *)> body) {
    unevenLoop(first, end, [&](Value *index) { return body(index), ConstantInt::get(first->getType(), step); });
  }

  /// The same, with a `body` that returns the step.
  void unevenLoop(Value *first, Value *end, function_ref<Value *(Value *)> body) {
    BasicBlock *before = builder_.GetInsertBlock(), *header = newBlock();
    builder_.CreateBr(header);
    builder_.SetInsertPoint(header);
    PHINode *index = builder_.CreatePHI(first->getType(), 2);
    Value *next = builder_.CreateAdd(index, body(index), "", true, true);
    index->addIncoming(first, before);
    index->addIncoming(next, builder_.GetInsertBlock());
    BasicBlock *after = newBlock();
    builder_.CreateCondBr(builder_.CreateICmpULT(next, end), header, after);
    builder_.SetInsertPoint(after);
  }

  void runGroup() {
    auto starts = map_to_vector(code_, [&](const RegionCode &) { return newBlock(); });
    BasicBlock *end = newBlock();
    builder_.CreateBr(starts[0]);
    for (auto [region, code, start] : zip(regions_.all, code_, starts)) {
      builder_.SetInsertPoint(start);
      builder_.CreateStore(builder_.getInt64(0), slot(NextRegionSlot));
      runRegion(code);
      builder_.CreateMemCpy(slot(FirstValueSlot), Align(8), slot(FirstValueSlot + regions_.carriedSlots), Align(8),
                            regions_.carriedSlots * 8);

      bool mayEnd = region.successors.empty() || region.successors.contains(0);
      SwitchInst *next = builder_.CreateSwitch(builder_.CreateLoad(builder_.getInt64Ty(), slot(NextRegionSlot)),
                                               mayEnd ? end : starts[region.successors[0]]);
      for (unsigned successor : region.successors)
        if (successor != 0) next->addCase(builder_.getInt64(successor), starts[successor]);
    }
    builder_.SetInsertPoint(end);
  }

  Value *slot(unsigned index) {
    return builder_.CreateConstInBoundsGEP1_64(builder_.getInt64Ty(), arguments_[CarriedParameter], index);
  }

  void runRegion(const RegionCode &code) {
    Triplet extents = space_.arranged(code.axis, code.pairsRows)
                          .extents(builder_, {arguments_[SizeParameter], arguments_[SizeParameter + 1],
                                              arguments_[SizeParameter + 2]});
    if (code.resume) builder_.CreateStore(builder_.getInt64(0), slot(SuspendedSlot));
    forEachTile(code.tile, extents, [&](const Triplet &origin) { runTile(code, origin, extents); });
    if (code.resume) resumeAll(code, extents);
  }

  void forEachTile(Tile tile, const Triplet &extents, function_ref<void(const Triplet &)> body) {
    Value *zero = builder_.getInt32(0);
    loop(zero, extents[2], 1, [&](Value *z) {
      loop(zero, extents[1], tile.rows,
           [&](Value *y) { loop(zero, extents[0], tile.span(), [&](Value *x) { body({x, y, z}); }); });
    });
  }

  /// Gives each suspended work-item a turn, over and over, until none is left.
  void resumeAll(const RegionCode &code, const Triplet &extents) {
    BasicBlock *test = newBlock(), *pass = newBlock(), *done = newBlock();
    BasicBlock *before = builder_.GetInsertBlock();
    builder_.CreateBr(test);
    builder_.SetInsertPoint(test);
    PHINode *passes = builder_.CreatePHI(builder_.getInt32Ty(), 2);
    builder_.CreateCondBr(builder_.CreateIsNull(builder_.CreateLoad(builder_.getInt64Ty(), slot(SuspendedSlot))), done,
                          pass, MDBuilder(entry_.getContext()).createLikelyBranchWeights());
    builder_.SetInsertPoint(pass);
    builder_.CreateStore(builder_.getInt64(0), slot(SuspendedSlot));
    Value *next = builder_.CreateAdd(passes, builder_.getInt32(1));
    Value *isAlone = builder_.CreateIsNull(builder_.CreateURem(next, builder_.getInt32(passesPerLonePass)));
    builder_.CreateStore(builder_.CreateZExt(isAlone, builder_.getInt32Ty()), slot(AloneSlot));
    forEachTile({code.edgeLanes}, extents, [&](const Triplet &origin) {
      loop(origin[0], builder_.CreateNUWAdd(origin[0], builder_.getInt32(code.edgeLanes)), 1, [&](Value *turn) {
        builder_.CreateStore(turn, slot(TurnSlot));
        keepLoadsInLoop();
        call(code.resume, origin);
      });
    });
    passes->addIncoming(builder_.getInt32(0), before);
    passes->addIncoming(next, builder_.GetInsertBlock());
    builder_.CreateBr(test);
    builder_.SetInsertPoint(done);
  }

  void runTile(const RegionCode &code, const Triplet &origin, const Triplet &extents) {
    if (code.hasManyInvariantLoads) keepLoadsInLoop();
    if (!code.whole || !code.partial) return void(call(code.whole ? code.whole : code.partial, origin));
    Value *right = builder_.CreateNUWAdd(origin[0], builder_.getInt32(code.tile.span()));
    Value *bottom = builder_.CreateNUWAdd(origin[1], builder_.getInt32(code.tile.rows));
    Value *fits = builder_.CreateICmpULE(right, extents[0]);
    if (code.tile.rows > 1) fits = builder_.CreateAnd(fits, builder_.CreateICmpULE(bottom, extents[1]));
    BasicBlock *whole = newBlock(), *pieces = newBlock(), *done = newBlock();
    MDNode *usually = MDBuilder(entry_.getContext()).createBranchWeights(31, 1);
    builder_.CreateCondBr(fits, whole, pieces, usually);
    builder_.SetInsertPoint(whole);
    builder_.CreateCondBr(call(code.whole, origin), done, pieces, usually);

    builder_.SetInsertPoint(pieces);
    if (code.tile.items() == code.edgeLanes) {
      call(code.partial, origin);
    } else {
      right = builder_.CreateBinaryIntrinsic(Intrinsic::umin, right, extents[0]);
      loop(origin[1], builder_.CreateBinaryIntrinsic(Intrinsic::umin, bottom, extents[1]), 1, [&](Value *y) {
        loop(origin[0], right, code.edgeLanes, [&](Value *x) { call(code.partial, {x, y, origin[2]}); });
      });
    }
    builder_.CreateBr(done);
    builder_.SetInsertPoint(done);
  }

  void keepLoadsInLoop() { builder_.CreateFence(AtomicOrdering::SequentiallyConsistent, SyncScope::SingleThread); }

  Value *call(Function *function, const Triplet &position) {
    copy(position, arguments_.begin() + IdParameter);
    return builder_.CreateCall(function, arguments_);
  }

  Function &entry_;
  const ItemSpace &space_;
  const Regions &regions_;
  ArrayRef<RegionCode> code_;
  IRBuilder<> builder_;
  std::array<Value *, ParameterCount> arguments_{};
};

} // namespace

Function &createEntry(Module &module, StringRef kernel, const ItemSpace &space, const Regions &regions,
                      ArrayRef<RegionCode> code) {
  IRBuilder<> types(module.getContext());
  auto *type = FunctionType::get(
      types.getVoidTy(),
      {types.getPtrTy(), types.getPtrTy(LocalSpace), types.getPtrTy(), types.getInt64Ty(), types.getInt64Ty()}, false);
  Function &entry = *Function::Create(type, GlobalValue::ExternalLinkage, weft::abi::entryPrefix + kernel, module);
  recordBufferFacts(entry, space.specialization);
  entry.setUWTableKind(UWTableKind::Default);
  entry.addDereferenceableParamAttr(LaunchParameter, sizeof(Launch));
  entry.addParamAttr(LaunchParameter, Attribute::getWithAlignment(module.getContext(), Align(alignof(Launch))));
  EntryBuilder(entry, space, regions, code).run();
  return entry;
}

} // namespace weftc
