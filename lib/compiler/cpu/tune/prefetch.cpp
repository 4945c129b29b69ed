#include "compiler/cpu/tune/prefetch.h"

#include "compiler/common/ir.h"
#include "compiler/cpu/lower/item_function.h"
#include "compiler/cpu/plan/inner_loops.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>

#include <set>

using namespace llvm;

namespace weftc {
namespace {

constexpr unsigned groupsAhead = 2, tilesAhead = 2;

/// The lines of more rounds would be gone before their tile comes. A smaller matrix is likely to be in a cache.
constexpr uint64_t maxPrefetchedRounds = 64, minPrefetchedBytes = 1 << 20;

/// More streams than a processor follows, and the least distance at which two are surely in rows of their own.
constexpr size_t manyRows = 24;
constexpr int64_t rowBytes = 1 << 16;

bool isArithmetic(const Value *value) {
  return isa<BinaryOperator, CastInst, GetElementPtrInst, FreezeInst, MinMaxIntrinsic>(value) &&
         !value->getType()->isVectorTy() && !cast<Instruction>(value)->isIntDivRem();
}

/// Computes addresses as they will be in a later group. Only arithmetic on the group's id is followed. All else is
/// taken to stay as it is, which can only make a prefetch useless.
class Forecast {
public:
  explicit Forecast(Value *group) : group_(group) {}

  /// The accesses are those of one block, in order.
  void prefetch(Instruction &access, Value *address) {
    auto [base, offset] = cacheLineOf(address, access.getDataLayout());
    IRBuilder<> builder(&access);
    Value *ahead = later(builder, base);
    if (ahead == base || !lines_.insert({base, offset}).second) return;
    createPrefetch(builder, builder.CreatePtrAdd(ahead, builder.getInt64(offset)));
  }

private:
  Value *later(IRBuilder<> &builder, Value *value) {
    if (Value *known = later_.lookup(value)) return known;
    if (value == group_) return later_[value] = builder.CreateAdd(value, builder.getInt64(groupsAhead));
    if (!isArithmetic(value)) return value;
    auto *original = cast<Instruction>(value);
    SmallVector<Value *, 4> operands;
    for (Value *operand : original->operand_values()) operands.push_back(later(builder, operand));
    if (equal(operands, original->operand_values())) return later_[value] = value;
    Instruction *copy = original->clone();
    copy->dropPoisonGeneratingAnnotations();
    for (auto [index, operand] : enumerate(operands)) copy->setOperand(index, operand);
    return later_[value] = builder.Insert(copy);
  }

  Value *group_;
  DenseMap<Value *, Value *> later_;
  std::set<CacheLine> lines_;
};

/// Whether a loop goes down a few long rows, or looks up where each row starts. Those are too many streams for the
/// processor's own prefetcher.
bool walksManyRows(Value *address, Loop &loop, InnerLoops &loops) {
  auto changes = [&](const Value *value) { return isArithmetic(value) && !loop.isLoopInvariant(value); };
  auto isLookUp = [&](Value *value) {
    auto *load = dyn_cast<LoadInst>(value);
    return load && loop.contains(load) && !load->hasMetadata(LLVMContext::MD_invariant_load) &&
           load->getPointerAddressSpace() != PrivateSpace;
  };
  if (any_of(sourcesOf(address, changes), isLookUp)) return true;
  const uint64_t rounds = loops.evolution().getSmallConstantMaxTripCount(&loop);
  return rounds > 1 && rounds <= maxPrefetchedRounds &&
         loops.stepOf(address, loop).value_or(0) >= minPrefetchedBytes / rounds;
}

/// The same for a loop that has been unrolled.
bool readsManyRows(ArrayRef<Instruction *> loads, ScalarEvolution &evolution) {
  if (loads.size() < manyRows) return false;
  std::set<int64_t> rows;
  const SCEV *middle = evolution.getSCEV(vectorAddress(*loads[loads.size() / 2]));
  for (Instruction *load : loads)
    if (auto distance = evolution.computeConstantDifference(evolution.getSCEV(vectorAddress(*load)), middle))
      rows.insert(distance->getSExtValue() / rowBytes);
  return rows.size() >= manyRows && rows.size() <= maxPrefetchedRounds;
}

} // namespace

Value *vectorAddress(Instruction &access) {
  Value *address = nullptr;
  if (isa<LoadInst, StoreInst>(access) && getLoadStoreType(&access)->isVectorTy() &&
      getLoadStoreType(&access)->getPrimitiveSizeInBits() >= 64)
    address = getLoadStorePointerOperand(&access);
  else if (auto *call = dyn_cast<IntrinsicInst>(&access); call && call->getIntrinsicID() == Intrinsic::masked_load)
    address = call->getArgOperand(0);
  return address && address->getType()->getPointerAddressSpace() == GlobalSpace ? address : nullptr;
}

CacheLine cacheLineOf(Value *address, const DataLayout &layout) {
  APInt offset(64, 0);
  Value *base = address->stripAndAccumulateConstantOffsets(layout, offset, true);
  return {base, offset.getSExtValue()};
}

void prefetchLaterTiles(Function &region, unsigned span) {
  InnerLoops loops(region);
  for (BasicBlock &block : region) {
    Loop *loop = loops.loops().getLoopFor(&block);
    SmallVector<Instruction *> loads;
    for (Instruction &access : block)
      if (!isa<StoreInst>(access) && vectorAddress(access)) loads.push_back(&access);
    const bool isUnrolled = !loop && readsManyRows(loads, loops.evolution());
    std::set<CacheLine> lines;
    for (Instruction *load : loads) {
      auto [base, offset] = cacheLineOf(vectorAddress(*load), load->getDataLayout());
      if (!lines.insert({base, offset}).second) continue;
      if (loop ? !walksManyRows(base, *loop, loops) : !isUnrolled) continue;
      IRBuilder<> builder(load);
      const int64_t tileBytes = std::max<int64_t>(span * load->getType()->getScalarSizeInBits() / 8, cacheLineBytes);
      createPrefetch(builder, builder.CreatePtrAdd(base, builder.getInt64(offset + tilesAhead * tileBytes)));
    }
  }
}

void prefetchLaterGroups(Function &region) {
  DominatorTree dominators(region);
  LoopInfo loops(dominators);
  for (BasicBlock &block : region) {
    if (loops.getLoopFor(&block)) continue;
    Forecast forecast(region.getArg(GroupParameter));
    for (Instruction &access : block)
      if (Value *address = vectorAddress(access);
          address && sourcesOf(address, isArithmetic).contains(region.getArg(IdParameter + 1)))
        forecast.prefetch(access, address);
  }
}

} // namespace weftc
