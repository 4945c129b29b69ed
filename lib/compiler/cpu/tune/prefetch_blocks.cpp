#include "compiler/cpu/tune/prefetch_blocks.h"

#include "compiler/common/ir.h"
#include "compiler/cpu/plan/inner_loops.h"
#include "compiler/cpu/tune/prefetch.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <bit>
#include <map>

using namespace llvm;

namespace weftc {
namespace {

/// A smaller block does not delay the copy for long, and a larger one would push the current block out of the cache.
constexpr unsigned minLines = 16, maxLines = 512;

/// The computation must run this many instructions for each line, so that it hides the prefetches and their latency.
constexpr unsigned minInstructionsPerLine = 16;

/// If the computation's loop would prefetch only once in more steps than this, the copy is too small a part of the
/// time.
constexpr unsigned maxInterval = 4;

/// An entry of the table stands for a run of up to this many consecutive lines.
constexpr unsigned maxRunLength = 2;

/// An entry has its run's address in this round, and in the one before.
enum EntryField : unsigned { Current, Previous, FieldCount };

/// A region whose tiles cover the group, and are few enough to count.
struct TiledRegion {
  Function *function;
  Tile tile;
  std::array<unsigned, 3> tiles;

  static std::optional<TiledRegion> of(const RegionCode &code, const ItemSpace &space) {
    if (!code.whole || code.tile.lanes == 1 || !space.isSizeKnown()) return std::nullopt;
    const ItemSpace loops = space.arranged(code.axis, code.pairsRows);
    return TiledRegion{code.whole,
                       code.tile,
                       {divideCeil(loops.knownExtent(0), code.tile.span()),
                        divideCeil(loops.knownExtent(1), code.tile.rows), loops.knownExtent(2)}};
  }

  unsigned count() const { return tiles[0] * tiles[1] * tiles[2]; }

  /// The number of the running tile.
  Value *number(IRBuilder<> &builder) const {
    const std::array<unsigned, 3> steps{tile.span(), tile.rows, 1};
    Value *sum = builder.getInt32(0);
    for (unsigned loop : {2, 1, 0})
      sum = builder.CreateAdd(builder.CreateMul(sum, builder.getInt32(tiles[loop])),
                              builder.CreateUDiv(function->getArg(IdParameter + loop), builder.getInt32(steps[loop])));
    return sum;
  }
};

/// The address of the table's entry `group * size`.
Value *firstEntry(IRBuilder<> &builder, Value *group, unsigned size) {
  Value *table = builder.CreateLoad(builder.getPtrTy(), carriedSlot(builder, BlockTableSlot));
  return builder.CreateGEP(ArrayType::get(builder.getInt64Ty(), size * FieldCount), table, group);
}

Value *field(IRBuilder<> &builder, Value *first, unsigned entry, EntryField field) {
  return builder.CreateConstGEP1_32(builder.getInt64Ty(), first, entry * FieldCount + field);
}

/// The loads that a tile copies to local memory: one for each cache line.
using Lines = MapVector<CacheLine, Instruction *, std::map<CacheLine, unsigned>>;

Lines copiedLines(Function &region) {
  auto storesLocally = [](Instruction &instruction) {
    auto *store = dyn_cast<StoreInst>(&instruction);
    return store && store->getPointerAddressSpace() == LocalSpace;
  };
  Lines lines;
  for (BasicBlock &block : region) {
    if (none_of(block, storesLocally)) continue;
    for (Instruction &access : block)
      if (Value *address = vectorAddress(access); address && !isa<StoreInst>(access))
        lines.try_emplace(cacheLineOf(address, region.getDataLayout()), &access);
  }
  return lines;
}

/// The loads that start a run of `length` consecutive lines. Nothing unless such runs make up all the lines.
std::optional<SmallVector<Instruction *>> startsOfRuns(const Lines &lines, unsigned length) {
  SmallVector<Instruction *> starts;
  for (auto [line, load] : lines) {
    auto has = [&](int64_t ahead) { return lines.contains({line.base, line.offset + ahead * cacheLineBytes}); };
    unsigned before = 0;
    while (has(-1 - int64_t{before})) before++;
    if (before % length != 0) continue;
    if (!all_of(seq(length), has)) return std::nullopt;
    starts.push_back(load);
  }
  return starts;
}

void noteRuns(const TiledRegion &copy, ArrayRef<Instruction *> starts) {
  IRBuilder<> builder(&newEntryBlock(*copy.function));
  Value *first = firstEntry(builder, copy.number(builder), starts.size());
  for (auto [entry, load] : enumerate(starts)) {
    builder.SetInsertPoint(load);
    builder.CreateStore(builder.CreatePtrToInt(vectorAddress(*load), builder.getInt64Ty()),
                        field(builder, first, entry, Current));
  }
}

void prefetchEntries(IRBuilder<> &builder, Value *group, unsigned size, unsigned runLength) {
  Value *first = firstEntry(builder, group, size);
  for (unsigned entry = 0; entry < size; entry++) {
    Value *current = builder.CreateLoad(builder.getInt64Ty(), field(builder, first, entry, Current));
    Value *previous = builder.CreateLoad(builder.getInt64Ty(), field(builder, first, entry, Previous));
    builder.CreateStore(current, field(builder, first, entry, Previous));
    Value *next = builder.CreateIntToPtr(builder.CreateAdd(current, builder.CreateSub(current, previous)),
                                         builder.getPtrTy(GlobalSpace));
    for (unsigned line = 0; line < runLength; line++)
      createPrefetch(builder, builder.CreatePtrAdd(next, builder.getInt64(line * cacheLineBytes)));
  }
}

/// Spreads the prefetches over the rounds of each tile's loop. Returns the number of entries that they read, or zero if
/// the region has no such loop, or too short a one.
unsigned prefetchRuns(const TiledRegion &computation, unsigned lines, unsigned runLength) {
  InnerLoops inner(*computation.function);
  if (inner.loops().getTopLevelLoops().size() != 1) return 0;
  Loop &loop = **inner.loops().begin();
  const unsigned rounds = inner.evolution().getSmallConstantTripCount(&loop);
  const uint64_t steps = uint64_t{rounds} * computation.count();
  const uint64_t instructions = sum_of(map_range(loop.blocks(), std::mem_fn(&BasicBlock::size)));
  const uint64_t interval = std::max<uint64_t>(std::bit_floor(steps * runLength / lines), 1);
  if (steps * instructions < uint64_t{lines} * minInstructionsPerLine || interval > maxInterval) return 0;

  IRBuilder<> builder(&newEntryBlock(*computation.function));
  Value *start = builder.CreateMul(computation.number(builder), builder.getInt32(rounds));
  BasicBlock *header = loop.getHeader();
  builder.SetInsertPoint(header->begin());
  PHINode *step = builder.CreatePHI(builder.getInt32Ty(), 2);
  builder.SetInsertPoint(header->getFirstInsertionPt());
  Value *next = builder.CreateAdd(step, builder.getInt32(1), "", true, true);
  for (BasicBlock *from : predecessors(header)) step->addIncoming(loop.contains(from) ? next : start, from);
  if (interval > 1) {
    Value *isDue = builder.CreateIsNull(builder.CreateURem(step, builder.getInt32(interval)));
    builder.SetInsertPoint(SplitBlockAndInsertIfThen(isDue, builder.GetInsertPoint(), false));
  }
  const unsigned turns = divideCeil(steps, interval), perTurn = divideCeil(lines / runLength, turns);
  prefetchEntries(builder, builder.CreateUDiv(step, builder.getInt32(interval)), perTurn, runLength);
  return perTurn * turns;
}

} // namespace

unsigned prefetchNextBlocks(const Regions &regions, ArrayRef<RegionCode> code, const ItemSpace &space) {
  const unsigned busiest = std::ranges::max_element(regions.all, {}, &Region::share) - regions.all.begin();
  const std::optional<TiledRegion> computation = TiledRegion::of(code[busiest], space);
  if (!computation || !regions.mayRepeat(busiest)) return 0;

  // The first round's copy is in the region before the loop.
  SmallVector<std::pair<TiledRegion, Lines>, 2> copies;
  unsigned lines = 0, repeatedLines = 0, runLength = maxRunLength;
  for (auto [index, region] : enumerate(regions.all)) {
    const std::optional<TiledRegion> copy = TiledRegion::of(code[index], space);
    if (!copy || index == busiest || !region.successors.contains(busiest)) continue;
    const Lines &copied = copies.emplace_back(*copy, copiedLines(*copy->function)).second;
    const unsigned count = copied.size() * copy->count();
    lines = std::max(lines, count);
    if (regions.mayRepeat(index)) repeatedLines = std::max(repeatedLines, count);
    if (!startsOfRuns(copied, runLength)) runLength = 1;
  }
  if (repeatedLines < minLines || lines > maxLines) return 0;
  const unsigned entries = prefetchRuns(*computation, lines, runLength);
  if (entries)
    for (const auto &[copy, copied] : copies) noteRuns(copy, *startsOfRuns(copied, runLength));
  return entries * FieldCount * sizeof(uint64_t);
}

} // namespace weftc
