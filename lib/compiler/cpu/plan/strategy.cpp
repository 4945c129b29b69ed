#include "compiler/cpu/plan/strategy.h"

#include "compiler/common/ir.h"
#include "compiler/common/optimizer.h"
#include "compiler/cpu/plan/cost_model.h"
#include "compiler/cpu/plan/loop_slices.h"
#include "compiler/cpu/plan/paired_rows.h"
#include "compiler/cpu/target/cpu.h"
#include "compiler/simd/merge_accesses.h"
#include "compiler/simd/normalize.h"
#include "compiler/simd/shared_quotients.h"
#include "compiler/simd/split_vectors.h"

#include <llvm/ADT/SmallSet.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <cmath>
#include <numeric>

using namespace llvm;
using weft::Variant;

namespace weftc {
namespace {

/// Compile time is about proportional to these: for a region, for all of a kernel's, and for a second version of one.
constexpr unsigned maxWidenedInstructions = 1200, maxKernelInstructions = 2400, maxDuplicatedInstructions = 1500;

/// A tile may exceed those by this factor if it is `largeTileGain` times as fast as any within them. The second tier
/// may try one that is twice as large again.
constexpr unsigned largeTileFactor = 5;
constexpr double largeTileGain = 1.7;

/// A work-item with more bytes of private arrays runs alone, since each lane would need a copy.
constexpr uint64_t maxWidenedArrayBytes = 1 << 20;

/// In two dimensions rows are short, and what is left over beside a wide tile runs one vector at a time.
constexpr unsigned maxVectors = 16, maxRows = 4, maxColumnsBesideRows = 4;

/// Bytes and shorts may have more lanes than words do.
constexpr unsigned maxNarrowLanes = 32;

/// A whole group may be a larger tile, as many of its masks are then constants and leave whole vectors out.
constexpr unsigned maxLockstepVectors = 32;

/// What its loops carry must leave registers to compute in.
constexpr double lockstepRegisterShare = 0.75;

/// It may seem this much slower than the best tile, whose cost leaves out the saving and reloading at barriers.
constexpr double lockstepAllowance = 1.25;

/// Where masks are constants, most of its vectors drop out, which the model does not see.
constexpr double constantMaskAllowance = 4;

/// How much faster each must seem than what it replaces. A larger tile has more code and coarser edges. The model knows
/// least about scalar code, except beside a loop in which lanes idle. It overrates lanes that have to be transposed,
/// which serial code with vectors of its own avoids.
constexpr double largerTileGain = 1.08, otherAxisGain = 1.15, speculationGain = 1.25, serialGain = 1.3,
                 serialGainOverIdleLanes = 1.08, serialGainWithVectors = 0.85;

/// In place of `largerTileGain` for loops within this share of the budget, which cost little to build. The model misses
/// some of what they gain, such as fetching each cache line only once.
constexpr double smallTileGain = 1.01, smallTileShare = 0.25;

/// The same for loop distribution. Its serial slice waits for the vector code at the start of a strip, and mispredicts
/// the end.
constexpr double distributionGain = 1.3, cyclesPerStrip = 30, cyclesToFindRound = 1;

/// A strategy is worth timing if it seems no more than this much slower than the best.
constexpr double otherStrategyDoubt = 2.5, otherTileDoubt = 1.2;

/// Loop interchange pays only if neighbouring work-items share cache lines.
constexpr int64_t maxNeighbourBytes = 32;

/// Of the arrays that one work-item keeps in scratch memory.
uint64_t privateBytes(Function &function) {
  uint64_t bytes = 0;
  for (AllocaInst *array : instructionsOf<AllocaInst>(function))
    bytes += array->getAllocationSize(function.getDataLayout()).value_or(TypeSize::getFixed(0));
  return bytes;
}

Function &copyOf(Function &function) {
  ValueToValueMapTy unused;
  return *CloneFunction(&function, unused);
}

/// Makes the region take its position along `axis` where it took that along x, and the other way round.
void exchangeAxes(Function &region, unsigned axis) {
  Argument *x = region.getArg(IdParameter), *other = region.getArg(IdParameter + axis);
  SmallVector<Use *> usesOfX(make_pointer_range(x->uses()));
  other->replaceAllUsesWith(x);
  for (Use *use : usesOfX) use->set(other);
  Attribute rangeOfX = x->getAttribute(Attribute::Range);
  x->addAttr(other->getAttribute(Attribute::Range));
  other->addAttr(rangeOfX);
}

struct Candidate {
  Function *body = nullptr;
  unsigned axis = 0;
  Tile tile;
  double cost = HUGE_VAL;
  bool pairsRows = false;
};

Tile groupTile(const ItemSpace &space) {
  return {space.lanes, space.knownExtent(0) / space.lanes, space.knownExtent(1)};
}

/// The tiles that fit the groups and the scratch memory, with fewer vectors first.
SmallVector<Tile> possibleTiles(Function &region, const ItemSpace &space, bool hasNarrowLanes) {
  bool hasRows = space.mayHaveRows() && !region.getArg(IdParameter + 1)->use_empty();
  uint64_t arrayBytes = privateBytes(region);
  SmallVector<Tile> tiles;
  for (unsigned vectors = 2; vectors <= maxVectors; vectors *= 2)
    for (unsigned rows = 1; rows <= std::min(vectors, hasRows ? maxRows : 1); rows *= 2) {
      Tile tile{space.lanes, vectors / rows, rows};
      if ((hasRows && tile.columns > maxColumnsBesideRows) || space.knownExtent(0) % tile.span() != 0 ||
          space.knownExtent(1) % rows != 0 || arrayBytes * tile.items() > weft::optionalScratchBytes)
        continue;
      tiles.push_back(tile);
      while (hasNarrowLanes && tile.columns > 1 && tile.lanes < maxNarrowLanes)
        tiles.push_back(tile = {tile.lanes * 2, tile.columns / 2, rows});
    }
  return tiles;
}

/// The best tile along one axis, and the next best with more and with fewer vectors.
struct TileChoice {
  Candidate best, larger, smaller;

  TileChoice(Function &region, const ItemSpace &space, const CostModel &oneRow, unsigned maxSpan = UINT_MAX) {
    unsigned budget = std::min<unsigned>(maxWidenedInstructions, maxKernelInstructions * space.regionShare);
    SmallVector<Candidate> all{{&region, space.axis, {space.lanes}, oneRow.cost({space.lanes}), space.pairsRows}};
    best = all.front();
    double withinBudget = best.cost;
    std::optional<CostModel> withRows;
    for (Tile tile : possibleTiles(region, space, oneRow.suitsMoreLanes(space.lanes))) {
      if (tile.rows > 1 && !withRows) withRows.emplace(region, oneRow.cpu(), true);
      const CostModel &model = tile.rows > 1 ? *withRows : oneRow;
      unsigned size = model.instructions(tile);
      if (size > budget * largeTileFactor * 2 || tile.span() > maxSpan) continue;
      const Candidate &next = all.emplace_back(Candidate{&region, space.axis, tile, model.cost(tile), space.pairsRows});
      if (size > budget * largeTileFactor) continue;
      if (size > budget && next.cost * largeTileGain > std::min(withinBudget, best.cost)) continue;
      bool isSmall = size <= budget * smallTileShare && model.hasOnlyUniformInnerLoops();
      double gain = best.tile.items() == tile.items() ? 1 : isSmall ? smallTileGain : largerTileGain;
      if (next.cost * gain < best.cost) best = next;
      if (size <= budget) withinBudget = best.cost;
    }
    for (const Candidate &other : all) {
      if (other.tile.items() == best.tile.items() * 2 && other.cost < larger.cost) larger = other;
      if (other.tile.items() * 2 == best.tile.items() && other.cost < smaller.cost) smaller = other;
    }
  }
};

class Planner {
public:
  Planner(const RegionBodies &bodies, const ItemSpace &space, const Cpu &cpu, Optimizer &optimizer)
      : bodies_(bodies), region_(*bodies.region), space_(space), cpu_(cpu), optimizer_(optimizer) {}

  Strategy run() {
    normalizeControlFlow(region_, optimizer_);
    Candidate serial{bodies_.asWritten ? bodies_.asWritten : &region_};
    if (space_.lanes == 1) return {serial.body};
    if (space_.vectorsAreSubGroups) return {&bodyAlong(0), 0, {space_.lanes}};
    if (privateBytes(region_) > maxWidenedArrayBytes)
      return {.body = serial.body, .remark = "runs one work-item at a time: its private arrays are too large to copy"};
    bool isLong = region_.getInstructionCount() > maxWidenedInstructions * largeTileFactor;
    if (isLong && !space_.isShort(0)) return {&bodyAlong(0), 0, {space_.lanes}};

    std::optional<TileChoice> lanes = chooseAxis();
    if (!lanes)
      return {.body = serial.body, .remark = "runs one work-item at a time: the range is too narrow for a vector"};
    auto [cycles, usesVectors] = serialCost();
    serial.cost = cycles;
    double gain = usesVectors ? serialGainWithVectors : hasIdleLanes_ ? serialGainOverIdleLanes : serialGain;
    bool isSerial = serial.cost * gain < lanes->best.cost;
    const Candidate *chosen = isSerial ? &serial : &lanes->best;

    Strategy strategy;
    double bestCost = chosen->cost;
    auto offer = [&](Variant variant, const Candidate &candidate, double doubt) {
      if (!candidate.body) return;
      bool isRival = candidate.cost <= bestCost * doubt;
      if (isRival) strategy.runnersUp.emplace_back(candidate.cost / bestCost / doubt, variant);
      // Of several regions, only those change that may gain.
      if (variant == space_.specialization.variant && (isRival || space_.regionShare == 1)) chosen = &candidate;
    };
    offer(isSerial ? Variant::Lanes : Variant::Serial, isSerial ? lanes->best : serial, otherStrategyDoubt);
    offer(Variant::OtherAxis, otherAxis_, otherStrategyDoubt / 2);
    if (!isSerial) {
      offer(Variant::LargerTile, lanes->larger, otherTileDoubt);
      offer(Variant::SmallerTile, lanes->smaller, otherTileDoubt);
    }
    strategy.body = chosen->body, strategy.axis = chosen->axis, strategy.tile = chosen->tile;
    strategy.pairsRows = chosen->pairsRows;
    if (chosen == &serial) strategy.remark = "has a part that runs one work-item at a time, which is faster there";
    return scheduled(std::move(strategy));
  }

private:
  Strategy scheduled(Strategy strategy) const {
    if (strategy.tile.lanes > 1) CostModel(*strategy.body, cpu_, strategy.tile.rows > 1).applySchedule(strategy.tile);
    return strategy;
  }

  Function &bodyAlong(unsigned axis) {
    Function &body = copyOf(region_);
    if (axis != 0) exchangeAxes(body, axis);
    mergeNeighbours(body, optimizer_);
    return body;
  }

  std::optional<TileChoice> chooseAxis() {
    std::optional<TileChoice> best;
    bool isInDoubt = true;
    for (unsigned axis = 0; axis < (bodies_.resume || space_.folded || space_.mergedWidth ? 1 : 3); axis++) {
      ItemSpace space = space_.along(axis);
      bool fits = !space_.isShort(axis) && space.knownExtent(0) % space.lanes == 0;
      if (axis == 0 ? space_.isShort(0) : !isInDoubt || !fits || region_.getArg(IdParameter + axis)->use_empty())
        continue;
      Function &body = bodyAlong(axis);
      CostModel model(body, cpu_);
      TileChoice choice(body, space, model);
      if (best && choice.best.cost * otherAxisGain >= best->best.cost) {
        if (choice.best.cost < otherAxis_.cost) otherAxis_ = choice.best;
        continue;
      }
      if (best) otherAxis_ = best->best;
      best = choice;
      hasIdleLanes_ = model.hasDivergentLoop();
      isInDoubt = model.hasScatteredAccess(space.lanes) || space_.specialization.variant == Variant::OtherAxis;
    }
    if (best && best->best.axis == 0 && !bodies_.resume) speculate(*best);
    if (best && !bodies_.resume) tryPairedRows(*best);
    return best;
  }

  /// Takes quotients to be the same in a row, if that pays.
  void speculate(TileChoice &choice) {
    if (none_of(instructions(region_), mayBeSharedQuotient)) return;
    Function &body = copyOf(region_);
    unsigned span = markSharedQuotients(body, idSeeds(body), space_.lanes);
    if (span == 0) return;
    mergeNeighbours(body, optimizer_);
    if (!deservesTwoVersions(body)) return;
    CostModel model(body, cpu_);
    if (TileChoice other(body, space_, model, span); other.best.cost * speculationGain < choice.best.cost) {
      choice = other;
      hasIdleLanes_ = model.hasDivergentLoop();
    }
  }

  void tryPairedRows(TileChoice &choice) {
    Function *body = pairRows(region_, space_, optimizer_);
    if (!body) return;
    CostModel model(*body, cpu_);
    TileChoice other(*body, space_.withPairedRows(), model);
    if (other.best.cost * otherAxisGain < choice.best.cost) {
      std::swap(choice, other);
      hasIdleLanes_ = model.hasDivergentLoop();
    }
    if (other.best.cost < otherAxis_.cost) otherAxis_ = other.best;
  }

  CostModel::SerialCost serialCost() {
    if (!bodies_.asWritten) return CostModel(region_, cpu_, true).serialCost(space_.lanes);
    Function &copy = copyOf(*bodies_.asWritten);
    normalizeControlFlow(copy, optimizer_);
    return CostModel(copy, cpu_, true).serialCost(space_.lanes);
  }

  const RegionBodies &bodies_;
  Function &region_;
  const ItemSpace &space_;
  const Cpu &cpu_;
  Optimizer &optimizer_;
  Candidate otherAxis_;
  bool hasIdleLanes_ = false;
};

} // namespace

Strategy chooseStrategy(const RegionBodies &bodies, const ItemSpace &space, const Cpu &cpu, Optimizer &optimizer) {
  return Planner(bodies, space, cpu, optimizer).run();
}

void mergeNeighbours(Function &region, Optimizer &optimizer) {
  unrollRowWalks(region, idSeeds(region), optimizer);
  if (mergeAccesses(region, idSeeds(region))) splitVectors(region, optimizer);
  normalizeControlFlow(region, optimizer);
}

BasicBlock *latchToInterchange(Function &item, const ItemSpace &space) {
  const auto &size = space.specialization.localSize;
  if (space.lanes == 1 || space.vectorsAreSubGroups || space.folded || space.mergedWidth || space.isShort(0) ||
      (space.isSizeKnown() && space.knownExtent(0) < interchangedSpan / 4) ||
      item.getInstructionCount() > maxWidenedInstructions ||
      privateBytes(item) * std::max(interchangedSpan, size[0] * size[1] * size[2]) > weft::optionalScratchBytes)
    return nullptr;
  Divergence divergence(item, idSeeds(item));
  Strides strides(divergence, space.lanes, item.getArg(IdParameter));
  BasicBlock *latch = nullptr;
  unsigned most = 0;
  for (Loop *loop : divergence.order().loops()) {
    unsigned leaps = 0;
    SmallSet<Dependence, 3> dependences;
    for (BasicBlock *block : loop->blocks())
      for (Instruction &access : *block) {
        Value *address = getLoadStorePointerOperand(&access);
        if (!address || getLoadStoreAddressSpace(&access) != GlobalSpace || divergence[address] == Uniform) continue;
        dependences.insert(divergence[address]);
        std::optional<Stride> stride = strides[address];
        leaps += stride && stride->step != 0 && std::abs(stride->step) <= maxNeighbourBytes &&
                 !loop->isLoopInvariant(address);
      }
    if (dependences.size() == 1 && leaps > most) std::tie(latch, most) = std::pair(loop->getLoopLatch(), leaps);
  }
  return latch;
}

bool allowsLockstep(const Function &item, const ItemSpace &space) {
  if (!space.isSizeKnown() || space.lanes == 1 || space.vectorsAreSubGroups) return false;
  unsigned x = space.knownExtent(0), y = space.knownExtent(1);
  return isPowerOf2_32(x) && isPowerOf2_32(y) && space.knownExtent(2) == 1 && x >= space.lanes &&
         x / space.lanes * y <= maxLockstepVectors && item.getInstructionCount() <= maxKernelInstructions;
}

std::optional<Strategy> chooseLockstep(Function &item, const ItemSpace &space, const Cpu &cpu, Optimizer &optimizer,
                                       RunnersUp &runnersUp) {
  normalizeControlFlow(item, optimizer);
  Function *paired = pairRows(item, space, optimizer);
  mergeNeighbours(item, optimizer);
  auto costOf = [&](Function &body, const ItemSpace &loops) {
    return CostModel(body, cpu, loops.knownExtent(1) > 1).cost(groupTile(loops));
  };
  const bool pairsRows = paired && costOf(*paired, space.withPairedRows()) * otherAxisGain < costOf(item, space);
  Function &body = pairsRows ? *paired : item;
  const ItemSpace loops = pairsRows ? space.withPairedRows() : space;
  const Tile group = groupTile(loops);

  CostModel model(body, cpu, group.rows > 1);
  if (model.instructions(group) > maxKernelInstructions ||
      model.carriedRegisters(group) > cpu.vectors().registers * lockstepRegisterShare)
    return std::nullopt;
  double allowance = model.hasConstantMasks() ? constantMaskAllowance : lockstepAllowance;
  double ratio = model.cost(group) / (TileChoice(body, loops, CostModel(body, cpu)).best.cost * allowance);
  if (ratio > otherStrategyDoubt) return std::nullopt;
  runnersUp.emplace_back(std::max(ratio, 1 / ratio) / otherStrategyDoubt, Variant::OtherBarriers);
  if ((ratio <= 1) == (space.specialization.variant == Variant::OtherBarriers)) return std::nullopt;
  model.applySchedule(group);
  return Strategy{.body = &body, .tile = group, .pairsRows = pairsRows};
}

std::optional<Tile> tileForRounds(Function &round, RoundCounts counts, size_t results, const Cpu &cpu,
                                  Optimizer &optimizer) {
  ItemSpace space{.lanes = cpu.vectors().lanes(), .isFlat = true};
  if (round.getInstructionCount() > maxKernelInstructions) return std::nullopt;
  normalizeControlFlow(round, optimizer);
  double serial = CostModel(round, cpu).serialCost(space.lanes).cycles;
  splitVectors(round, optimizer);
  optimizer.run(round, "early-cse,instcombine<no-verify-fixpoint>");
  splitVectors(round, optimizer);
  normalizeControlFlow(round, optimizer);
  mergeNeighbours(round, optimizer);
  CostModel model(round, cpu);
  Candidate best = TileChoice(round, space, model, std::gcd(counts.multiple, stripRounds)).best;
  unsigned rounds = counts.exact ? counts.exact : std::max<unsigned>(counts.multiple, CostModel::loopRounds);
  double distributed = best.cost * alignTo(rounds, best.tile.span()) / rounds + results * cpu.costs().access +
                       cyclesToFindRound + cyclesPerStrip * divideCeil(rounds, stripRounds) / rounds;
  if (distributed * distributionGain > serial) return std::nullopt;
  model.applySchedule(best.tile);
  return best.tile;
}

bool deservesTwoVersions(const Function &region) { return region.getInstructionCount() <= maxDuplicatedInstructions; }

} // namespace weftc
