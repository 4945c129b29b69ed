#include "compiler/cpu/plan/cost_model.h"

#include "compiler/common/ir.h"
#include "compiler/cpu/lower/item_function.h"
#include "compiler/cpu/plan/inner_loops.h"
#include "compiler/cpu/plan/spills.h"
#include "compiler/cpu/plan/strategy.h"
#include "compiler/cpu/target/cpu.h"
#include "compiler/simd/common_rounds.h"
#include "compiler/simd/merge_accesses.h"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/ProfDataUtils.h>

#include <cmath>

using namespace llvm;

namespace weftc {
namespace {

/// A lane that has left a loop idles until the whole tile has, so such loops get small tiles.
constexpr unsigned maxDivergentVectors = 4;

// Guesses about what kernels do.
/// The share of lanes that are still at work in a loop, if each has its own number of rounds.
constexpr double divergentUtilization = 0.5;
/// The share of work-items that enter an `if` without an `else`.
constexpr double guardedShare = 0.75;
/// The share of a vectorised inner loop's rounds that are left over for scalar code.
constexpr double remainderShare = 0.1;

/// The order of the source is left only for one that spills this much less.
constexpr double scheduleGain = 1.25;

/// Whether the block runs only after a branch that is marked as unlikely, as in the built-ins' slow paths.
bool isRare(const BasicBlock *block, const DominatorTree &dominators) {
  for (const DomTreeNode *node = dominators.getNode(block); node; node = node->getIDom()) {
    const BasicBlock *from = node->getBlock()->getSinglePredecessor();
    uint64_t first = 0, second = 0;
    if (!from || !extractBranchWeights(*from->getTerminator(), first, second)) continue;
    if ((from->getTerminator()->getSuccessor(0) == node->getBlock() ? first : second) * 100 < first + second)
      return true;
  }
  return false;
}

const AtomicCmpXchgInst *exchangeIn(const Body &body) {
  const auto *found = find_if(body, IsaPred<AtomicCmpXchgInst>);
  return found == body.end() ? nullptr : cast<AtomicCmpXchgInst>(*found);
}

} // namespace

CostModel::CostModel(Function &region, const Cpu &cpu, bool hasRows)
    : region_(region), cpu_(cpu),
      divergence_(region, ArrayRef<Divergence::Seed>(idSeeds(region)).take_front(hasRows ? 3 : 1)) {
  const BlockOrder &order = divergence_.order();
  for (unsigned node = 0; node < order.end(); node++)
    if (order[node].block && !isRare(order[node].block, order.dominators()))
      append_range(bodies_[order[node].loop], make_pointer_range(*order[node].block));
  estimateShares();
  std::optional<Strides> strides;
  for (const Loop *loop : order.loops().getLoopsInPreorder()) {
    if (!isDivergent(loop) || !deservesTwoVersions(region)) continue;
    if (!strides) strides.emplace(divergence_, 4, region.getArg(IdParameter));
    if (hasMostlyCommonRounds(*loop, divergence_, *strides)) versionedLoops_.insert(loop);
  }
}

/// Work-items divide evenly at a divergent branch. Both sides of a uniform branch count in full, since either may be
/// the one that is always taken.
void CostModel::estimateShares() {
  const BlockOrder &order = divergence_.order();
  shares_.assign(order.end() + 1, 0);
  shares_[0] = 1;
  for (unsigned node = 0; node < order.end(); node++) {
    const BlockOrder::Node &current = order[node];
    double &share = shares_[node];
    share = order.postDominates(node, current.dominator) ? shares_[current.dominator]
                                                         : std::min(share, shares_[current.dominator]);
    bool divides = current.block && divergence_.splits(node) &&
                   !(current.loop && current.loop->isLoopExiting(current.block)) &&
                   !hasBranchWeightMD(*current.block->getTerminator());
    double part = !divides ? 1 : is_contained(current.successors, current.postDominator) ? guardedShare : 0.5;
    for (unsigned successor : current.successors) shares_[successor] += share * part;
  }
}

double CostModel::cost(Tile tile) const {
  Strides strides(divergence_, tile.span(), region_.getArg(IdParameter));
  double total = 0;
  for (const auto &[loop, body] : bodies_) {
    if (isDivergent(loop) && tile.columns * tile.rows > maxDivergentVectors) return HUGE_VAL;
    total += roundCost(loop, body, tile, strides) * rounds(loop, tile);
  }
  return total / tile.items();
}

CostModel::SerialCost CostModel::serialCost(unsigned loopLanes) const {
  Strides strides(divergence_, loopLanes, region_.getArg(IdParameter));
  InnerLoops inner(region_);
  // The loop over work-items has to count and to branch.
  SerialCost total{2 * cpu_.costs().scalar};
  for (const auto &[loop, body] : bodies_) {
    double cycles = roundCost(loop, body, {}, strides);
    if (std::optional<InnerLoops::Work> work = loop ? inner.vectorWork(*loop->getHeader(), loopLanes) : std::nullopt) {
      const Cpu::Costs &costs = cpu_.costs();
      double vector = (work->operations * costs.vector + work->consecutiveAccesses * costs.access) / loopLanes +
                      work->scatteredAccesses * costs.gatherLane;
      cycles = std::min(cycles, vector + cycles * remainderShare);
      total.usesVectors = true;
    }
    // Where lanes would share a cache line, each work-item fetches it for itself.
    for (const Instruction *step : body)
      if (const Value *address = getLoadStorePointerOperand(step); address && inner.leaps(*step))
        if (std::optional<Stride> stride = strides[address]; stride && stride->step != 0)
          cycles += cpu_.costs().cacheLine;
    total.cycles += cycles * rounds(loop, {});
    total.usesVectors |= any_of(body, [](const Instruction *step) {
      return step->getType()->getPrimitiveSizeInBits() >= 128 && isa<BinaryOperator, IntrinsicInst>(step);
    });
  }
  return total;
}

double CostModel::roundCost(const Loop *loop, const Body &body, Tile tile, const Strides &strides) const {
  double cycles = schedule(loop, body, tile, strides).spillCycles;
  for (const Instruction *instruction : body)
    cycles += throughput(*instruction, tile, strides) * likelihood(instruction->getParent(), tile);
  return std::max(cycles, latency(loop, body, tile, strides));
}

/// How often the loop's body runs, with the loops around it.
double CostModel::rounds(const Loop *loop, Tile tile) const {
  if (!loop) return 1;
  double own = tile.lanes > 1 && isDivergent(loop) ? loopRounds / divergentUtilization : loopRounds;
  own /= getIntLoopAttribute(loop, fewerRoundsProperty, 1);
  if (const auto *body = bodies_.find(loop); body != bodies_.end() && loop->isInnermost())
    if (const AtomicCmpXchgInst *exchange = exchangeIn(body->second)) {
      // Of the lanes that retry on one address, one succeeds in each round. Local memory has few addresses.
      bool isContended =
          !divergence_.variesInX(exchange->getPointerOperand()) || exchange->getPointerAddressSpace() == LocalSpace;
      own = tile.lanes == 1 ? 1 : isContended ? tile.items() / 2.0 : 1;
    }
  double outer = rounds(loop->getParentLoop(), tile);
  // Idle lanes are counted once.
  if (tile.lanes > 1 && isDivergent(loop) && isDivergent(loop->getParentLoop())) outer *= divergentUtilization;
  return own * outer;
}

bool CostModel::isDivergent(const Loop *loop) const {
  return loop && divergence_.splits(divergence_.order().tailOf(loop)) && !versionedLoops_.contains(loop);
}

/// That any work-item of the tile needs the block.
double CostModel::likelihood(const BasicBlock *block, Tile tile) const {
  return 1 - std::pow(1 - shares_[divergence_.order().indexOf(block)], tile.items());
}

unsigned CostModel::instructions(Tile tile) const {
  unsigned total = 0;
  SmallPtrSet<const Function *, 4> callees;
  for (Instruction &instruction : llvm::instructions(region_)) {
    // These end in addressing modes.
    if (isa<GetElementPtrInst>(instruction) && cast<GetElementPtrInst>(instruction).hasAllConstantIndices()) continue;
    const Function *callee = vectorCallee(instruction);
    total += copies(&instruction, tile) * (callee && callees.insert(callee).second ? callee->getInstructionCount() : 1);
  }
  for (const Loop *loop : versionedLoops_)
    for (const Instruction *instruction : bodies_.lookup(loop)) total += copies(instruction, tile);
  return total;
}

unsigned CostModel::carriedRegisters(Tile tile) const {
  Strides strides(divergence_, tile.span(), region_.getArg(IdParameter));
  unsigned most = 0;
  for (const Loop *loop : divergence_.order().loops().getLoopsInPreorder()) {
    unsigned total = 0;
    for (const PHINode &phi : loop->getHeader()->phis()) total += registers(&phi, tile, strides);
    most = std::max(most, total);
  }
  return most;
}

bool CostModel::hasDivergentLoop() const {
  return any_of(bodies_.keys(), [&](const Loop *loop) { return isDivergent(loop); });
}

bool CostModel::hasOnlyUniformInnerLoops() const {
  return bodies_.size() > 1 &&
         none_of(bodies_.keys(), [&](const Loop *loop) { return isDivergent(loop) && loop->isInnermost(); });
}

bool CostModel::hasConstantMasks() const {
  SmallPtrSet<const Value *, 16> constants{region_.getArg(IdParameter), region_.getArg(IdParameter + 1)};
  auto isConstant = [&](const Value *value) { return isa<ConstantInt>(value) || constants.contains(value); };
  unsigned branches = 0, constantBranches = 0;
  const BlockOrder &order = divergence_.order();
  for (unsigned node = 0; node < order.end(); node++) {
    if (!order[node].block) continue;
    for (const Instruction &step : *order[node].block)
      if (isa<BinaryOperator, CastInst, CmpInst, SelectInst>(step) && all_of(step.operand_values(), isConstant))
        constants.insert(&step);
    const auto *branch = dyn_cast<BranchInst>(order[node].block->getTerminator());
    if (!branch || !branch->isConditional() || !divergence_.variesInX(branch->getCondition())) continue;
    branches++;
    constantBranches += isConstant(branch->getCondition());
  }
  return constantBranches > 2 && constantBranches * 2 > branches;
}

bool CostModel::hasScatteredAccess(unsigned lanes) const {
  Strides strides(divergence_, lanes, region_.getArg(IdParameter));
  return any_of(llvm::instructions(region_), [&](const Instruction &access) {
    return isa<LoadInst, StoreInst>(access) && accessCost(access, lanes, strides) > 2.5 * cpu_.costs().access;
  });
}

bool CostModel::suitsMoreLanes(unsigned lanes) const {
  auto isNarrow = [&](const Instruction &access) {
    return isa<LoadInst, StoreInst>(access) && divergence_.variesInX(&access) &&
           getLoadStoreType(&access)->getScalarSizeInBits() <= 16 && !getLoadStoreType(&access)->isPointerTy();
  };
  Strides strides(divergence_, lanes, region_.getArg(IdParameter));
  auto needsSingleLanes = [&](const Instruction &step) {
    const Value *address = getLoadStorePointerOperand(&step);
    return runsLaneByLane(step) || (address && (!strides[address] || strides[address]->conditional));
  };
  return any_of(llvm::instructions(region_), isNarrow) && none_of(llvm::instructions(region_), needsSingleLanes) &&
         !hasDivergentLoop() && !hasScatteredAccess(lanes);
}

unsigned CostModel::copies(const Value *value, Tile tile) const {
  return (divergence_[value] & OnX ? tile.columns : 1) * (divergence_[value] & OnY ? tile.rows : 1);
}

/// Uniform values, and addresses with a stride, stay in scalar registers.
bool CostModel::isVector(const Value *value, Tile tile, const Strides &strides) const {
  return tile.lanes > 1 && divergence_.variesInX(value) && !(value->getType()->isIntOrPtrTy() && strides[value]);
}

unsigned CostModel::registers(const Value *value, Tile tile, const Strides &strides) const {
  if (!isVector(value, tile, strides) || value->getType()->isVoidTy()) return 0;
  if (value->getType()->isIntegerTy(1) && cpu_.vectors().hasMaskRegisters) return 0;
  // A pointer is mostly an index that becomes part of a gather.
  unsigned bytes = value->getType()->isPointerTy() ? 4 : region_.getDataLayout().getTypeStoreSize(value->getType());
  return copies(value, tile) * divideCeil(bytes * tile.lanes, cpu_.vectors().bytes);
}

/// What the body computes needs registers while it is live. Invariants are as good in memory, if they can be operands
/// there.
CostModel::Schedule CostModel::schedule(const Loop *loop, const Body &body, Tile tile, const Strides &strides) const {
  // A few registers hold broadcast operands.
  unsigned available = cpu_.vectors().registers - 2 - std::min(tile.rows, 4U);
  auto registersFor = [&](const Value *value) {
    return isa<ConstantFP>(value) && tile.lanes > 1 ? 1 : registers(value, tile, strides);
  };
  auto spillCycles = [&](const Body &order) {
    SpillCount count =
        countSpills(order, divergence_.order().loops(), available, registersFor, !cpu_.vectors().hasMemoryOperands);
    return count.stores * cpu_.costs().spill + count.loads * cpu_.costs().reload;
  };
  double asWritten = spillCycles(body);
  if (asWritten == 0) return {};
  // Each column needs a register for the operand that its chains share.
  Body order =
      schedulers_.try_emplace(loop, body).first->second.order(registersFor, available - std::min(tile.columns, 4U));
  double reordered = spillCycles(order);
  return reordered * scheduleGain < asWritten ? Schedule{std::move(order), reordered} : Schedule{{}, asWritten};
}

void CostModel::applySchedule(Tile tile) const {
  Strides strides(divergence_, tile.span(), region_.getArg(IdParameter));
  for (const auto &[loop, body] : bodies_)
    for (Instruction *step : schedule(loop, body, tile, strides).order)
      if (!isa<PHINode>(step)) step->moveBefore(*step->getParent(), step->getParent()->end());
}

/// A round takes as long as the chain from a loop-carried value to the same value in the next round, and a long round
/// about as long as its longest chain.
double CostModel::latency(const Loop *loop, const Body &body, Tile tile, const Strides &strides) const {
  unsigned size = 0;
  for (const Instruction *instruction : body)
    size += divergence_.variesInX(instruction) * copies(instruction, tile) *
            (vectorCallee(*instruction) ? cpu_.costs().schedulerSize : 1);
  auto chains = chainsFrom(nullptr, body, tile, strides);
  double longest = *max_element(make_second_range(chains)) * std::min(1.0, size / cpu_.costs().schedulerSize);
  if (loop)
    for (const PHINode &phi : loop->getHeader()->phis())
      if (divergence_.variesInX(&phi))
        longest = std::max(
            longest, chainsFrom(&phi, body, tile, strides).lookup(phi.getIncomingValueForBlock(loop->getLoopLatch())));
  return longest;
}

/// When each value that depends on `start` is ready; without a start, each value.
DenseMap<const Value *, double> CostModel::chainsFrom(const Value *start, const Body &body, Tile tile,
                                                      const Strides &strides) const {
  DenseMap<const Value *, double> ready{{start, 0}};
  for (const Instruction *instruction : body) {
    double begin = start ? -1 : 0;
    for (const Value *operand : instruction->operand_values()) begin = std::max(begin, ready.lookup_or(operand, -1));
    bool isUniform = instruction->getFunction() == &region_ && !divergence_.variesInX(instruction);
    if (begin < 0 || instruction == start || isUniform) continue;
    ready[instruction] = begin + delay(*instruction, tile, strides);
  }
  return ready;
}

} // namespace weftc
