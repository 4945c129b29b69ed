#include "compiler/cpu/plan/tiling.h"

#include "compiler/common/builtin_library.h"
#include "compiler/common/ir.h"
#include "compiler/cpu/regions/barrier_regions.h"
#include "compiler/cpu/target.h"
#include "compiler/simd/markers.h"
#include "compiler/simd/narrow_addresses.h"
#include "compiler/simd/strides.h"

#include <llvm/ADT/SmallSet.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/ProfDataUtils.h>

#include <cmath>

using namespace llvm;

namespace weftc {
namespace {

/// Compile time is about proportional to these: for a region, for all of a kernel's, and for a second version of one.
constexpr unsigned maxWidenedInstructions = 1200, maxKernelInstructions = 2400, maxDuplicatedInstructions = 1500;

/// Splitting `uint16` makes 16 times the code and the live values. Beyond this many operations that outweighs the gain
/// from running the scalar parts on vectors too.
constexpr uint64_t maxSplitOperations = 2000;

/// A work-item with more bytes of private arrays runs alone, since each lane would need a copy.
constexpr uint64_t maxWidenedArrayBytes = 1 << 20;

/// A lane that has left a loop idles until the whole tile has, so such loops get small tiles.
constexpr unsigned maxDivergentVectors = 4;

/// In two dimensions rows are short, and what is left over beside a wide tile runs one vector at a time.
constexpr unsigned maxVectors = 16, maxRows = 4, maxColumnsBesideRows = 4;

/// A whole group may be a larger tile, as many of its masks are then constants and leave whole vectors out.
constexpr unsigned maxLockstepVectors = 32;

/// What its loops carry must leave registers to compute in.
constexpr double lockstepRegisterShare = 0.75;

/// It may seem this much slower than the best tile, whose cost leaves out the saving and reloading at barriers.
constexpr double lockstepAllowance = 1.25;

// In cycles, for a typical core of the last ten years. `Cpu` has what differs more between cores.
constexpr double scalarCost = 0.25, loadCost = 0.6, laneCost = 1.1, spillCost = 0.75, floatLatency = 4, loadLatency = 5;

/// A core overlaps the chain of one round with the next only if about this many instructions reach that far.
constexpr double schedulerSize = 80;

/// Guesses: the rounds of a loop, and the share of lanes still at work if each has its own number of them.
constexpr double loopRounds = 8, divergentUtilization = 0.5;

/// A larger tile must be this much faster to be worth its code and its coarser edges.
constexpr double requiredGain = 1.08;

/// Of the arrays that one work-item keeps in scratch memory.
uint64_t privateBytes(Function &function) {
  uint64_t bytes = 0;
  for (AllocaInst *array : instructionsOf<AllocaInst>(function))
    bytes += array->getAllocationSize(function.getDataLayout()).value_or(TypeSize::getFixed(0));
  return bytes;
}

/// The known trip count of the loop over a dimension, or zero.
unsigned knownExtent(const ItemSpace &space, unsigned dimension) {
  const auto &size = space.specialization.localSize;
  if (!space.folded) return size[dimension];
  return dimension == 0 ? size[0] * size[1] * size[2] : 1;
}

/// The arithmetic of a function and all that it calls.
struct Arithmetic {
  uint64_t operations = 0, elements = 0;
  uint64_t filledLanes = 0; ///< A 64-bit element of a vector fills two.
};

Arithmetic countArithmetic(Function &function, DenseMap<Function *, Arithmetic> &known) {
  if (auto found = known.find(&function); found != known.end()) return found->second;
  Arithmetic total;
  for (Instruction &instruction : instructions(function)) {
    auto *call = dyn_cast<CallInst>(&instruction);
    Function *callee = call ? call->getCalledFunction() : nullptr;
    Arithmetic own;
    if (callee && !callee->isDeclaration() && !isBuiltin(callee->getName()))
      own = countArithmetic(*callee, known);
    else if (auto *vector = dyn_cast<FixedVectorType>(instruction.getType());
             isa<BinaryOperator>(instruction) || (call && !call->getType()->isVoidTy()))
      own = {1, vector ? vector->getNumElements() : 1,
             vector ? vector->getNumElements() * std::max(vector->getScalarSizeInBits() / 32, 1U) : 1};
    total = {SaturatingAdd(total.operations, own.operations), SaturatingAdd(total.elements, own.elements),
             SaturatingAdd(total.filledLanes, own.filledLanes)};
  }
  return known[&function] = total;
}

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

/// Estimates the cycles that a region takes for each work-item.
class RegionModel {
public:
  RegionModel(Function &region, const Cpu &cpu) : region_(region), cpu_(cpu), divergence_(region, idSeeds(region)) {
    const BlockOrder &order = divergence_.order();
    for (unsigned node = 0; node < order.end(); node++)
      if (order[node].block && !isRare(order[node].block, order.dominators()))
        append_range(bodies_[order[node].loop], make_pointer_range(*order[node].block));
  }

  double cost(Tile tile) const {
    Strides strides(divergence_, tile.span(), region_.getArg(IdParameter));
    double total = 0;
    for (const auto &[loop, body] : bodies_) {
      double cycles =
          std::max(throughput(body, tile, strides) + spills(body, tile, strides), latency(loop, body, tile));
      if (loop && tile.lanes > 1 && divergence_.splits(divergence_.order().tailOf(loop))) {
        if (tile.columns * tile.rows > maxDivergentVectors) return HUGE_VAL;
        cycles /= divergentUtilization;
      }
      total += cycles * std::pow(loopRounds, loop ? loop->getLoopDepth() : 0);
    }
    return total / tile.items();
  }

  unsigned instructions(Tile tile) const {
    unsigned total = 0;
    for (Instruction &instruction : llvm::instructions(region_)) total += copies(&instruction, tile);
    return total;
  }

  /// The most registers that one loop needs from round to round.
  unsigned carriedRegisters(Tile tile) const {
    Strides strides(divergence_, tile.span(), region_.getArg(IdParameter));
    unsigned most = 0;
    for (const Loop *loop : divergence_.order().loops().getLoopsInPreorder()) {
      unsigned total = 0;
      for (const PHINode &phi : loop->getHeader()->phis()) total += registers(&phi, tile, strides);
      most = std::max(most, total);
    }
    return most;
  }

  bool hasDivergentLoop() const {
    return any_of(bodies_.keys(),
                  [&](const Loop *loop) { return loop && divergence_.splits(divergence_.order().tailOf(loop)); });
  }

private:
  using Body = SmallVector<const Instruction *, 0>;

  unsigned copies(const Value *value, Tile tile) const {
    return (divergence_[value] & OnX ? tile.columns : 1) * (divergence_[value] & OnY ? tile.rows : 1);
  }

  /// Uniform values, and addresses with a stride, stay in scalar registers.
  bool isVector(const Value *value, Tile tile, const Strides &strides) const {
    return tile.lanes > 1 && divergence_.variesInX(value) && !(value->getType()->isIntOrPtrTy() && strides[value]);
  }

  unsigned registers(const Value *value, Tile tile, const Strides &strides) const {
    if (!isVector(value, tile, strides) || value->getType()->isVoidTy()) return 0;
    if (value->getType()->isIntegerTy(1) && cpu_.hasMaskRegisters()) return 0;
    // A pointer is mostly an index that becomes part of a gather.
    unsigned bytes = value->getType()->isPointerTy() ? 4 : region_.getDataLayout().getTypeStoreSize(value->getType());
    return copies(value, tile) * divideCeil(bytes * tile.lanes, cpu_.vectorBytes());
  }

  double throughput(const Body &body, Tile tile, const Strides &strides) const {
    double total = 0;
    for (const Instruction *instruction : body) {
      if (isa<PHINode, ExtractElementInst, InsertElementInst>(instruction)) continue;
      if (runsSerially(*instruction))
        total += copies(instruction, tile) * tile.lanes * laneCost;
      else if (isa<LoadInst, StoreInst>(instruction))
        total +=
            copies(instruction, tile) * (isContiguous(*instruction, tile, strides) ? loadCost : tile.lanes * laneCost);
      else if (isVector(instruction, tile, strides))
        total += std::max(registers(instruction, tile, strides), copies(instruction, tile)) * cpu_.vectorCycles();
      else
        total += scalarCost * (divergence_[instruction] & OnY ? tile.rows : 1);
    }
    return total;
  }

  /// Private arrays will be interleaved, so that the same element of all lanes is one vector.
  bool isContiguous(const Instruction &access, Tile tile, const Strides &strides) const {
    if (tile.lanes == 1 || strides[getLoadStorePointerOperand(&access)]) return true;
    AddressSum address = sumOfIndices(access);
    return isa<AllocaInst>(getUnderlyingObject(address.start)) &&
           none_of(address.terms.keys(), [&](Value *index) { return divergence_.variesInX(index); });
  }

  static bool runsSerially(const Instruction &instruction) {
    const auto *call = dyn_cast<CallInst>(&instruction);
    return instruction.isAtomic() ||
           (call && !isa<IntrinsicInst>(call) && !markerOf(call) && !call->hasFnAttr(elementwiseAttribute));
  }

  /// What the body computes needs registers while it is live; invariants are as good in memory.
  double spills(const Body &body, Tile tile, const Strides &strides) const {
    SmallPtrSet<const Value *, 32> own(from_range, body), live;
    unsigned current = 0, most = 0;
    auto need = [&](const Value *value) {
      if (own.contains(value) && live.insert(value).second) current += registers(value, tile, strides);
    };
    for (const Instruction *instruction : body)
      if (isa<PHINode>(instruction) && divergence_.order().loops().isLoopHeader(instruction->getParent()))
        for_each(instruction->operand_values(), need);
    for (const Instruction *instruction : reverse(body)) {
      if (live.erase(instruction)) current -= registers(instruction, tile, strides);
      if (!isa<PHINode>(instruction) || !divergence_.order().loops().isLoopHeader(instruction->getParent()))
        for_each(instruction->operand_values(), need);
      most = std::max(most, current);
    }
    // A few more hold broadcast operands.
    most += 2 + tile.rows;
    return most > cpu_.vectorRegisters() ? (most - cpu_.vectorRegisters()) * 2 * spillCost : 0;
  }

  /// A round takes as long as the chain from a loop-carried value to the same value in the next round, and a long round
  /// about as long as its longest chain.
  double latency(const Loop *loop, const Body &body, Tile tile) const {
    unsigned size = 0;
    for (const Instruction *instruction : body) size += divergence_.variesInX(instruction) * copies(instruction, tile);
    auto chains = chainsFrom(nullptr, body, tile);
    double longest = *max_element(make_second_range(chains)) * std::min(1.0, size / schedulerSize);
    if (loop)
      for (const PHINode &phi : loop->getHeader()->phis())
        if (divergence_.variesInX(&phi))
          longest = std::max(longest,
                             chainsFrom(&phi, body, tile).lookup(phi.getIncomingValueForBlock(loop->getLoopLatch())));
    return longest;
  }

  /// When each value that depends on `start` is ready; without a start, each value.
  DenseMap<const Value *, double> chainsFrom(const Value *start, const Body &body, Tile tile) const {
    DenseMap<const Value *, double> ready{{start, 0}};
    for (const Instruction *instruction : body) {
      double begin = start ? -1 : 0;
      for (const Value *operand : instruction->operand_values()) begin = std::max(begin, ready.lookup_or(operand, -1));
      if (begin < 0 || instruction == start || !divergence_.variesInX(instruction)) continue;
      ready[instruction] = begin + (isa<PHINode, BitCastInst, GetElementPtrInst>(instruction) ? 0
                                    : isa<LoadInst>(instruction)                              ? loadLatency
                                    : instruction->getType()->isFloatingPointTy()             ? floatLatency
                                    : tile.lanes > 1 ? cpu_.vectorIntegerLatency()
                                                     : 1);
    }
    return ready;
  }

  Function &region_;
  const Cpu &cpu_;
  Divergence divergence_;
  /// For each loop, and null for the rest: the instructions outside inner loops and rare paths.
  MapVector<const Loop *, Body> bodies_;
};

} // namespace

bool favorsOwnVectors(Function &kernel, unsigned lanes) {
  DenseMap<Function *, Arithmetic> known;
  auto [operations, elements, filledLanes] = countArithmetic(kernel, known);
  return elements > maxSplitOperations && filledLanes / operations >= std::max(lanes / 2, 3U);
}

bool hintsFullVectors(const Function &kernel, unsigned lanes) {
  const MDNode *hint = kernel.getMetadata("vec_type_hint");
  return hint && cast<ValueAsMetadata>(hint->getOperand(0))->getType()->getPrimitiveSizeInBits() >= lanes * 32ULL;
}

ItemSpace chooseItemSpace(const weft::Specialization &specialization, unsigned lanes, bool usesSubGroups) {
  const auto &[x, y, z] = specialization.localSize;
  if (usesSubGroups && lanes > 1) return {specialization, x == 0 || x % lanes != 0, lanes, true};
  // At half the width, rows of whole vectors beat full vectors that need gathers.
  ItemSpace space{specialization, x != 0 && x * 2 < lanes && y * z > 1, lanes};
  if (space.isSizeKnown()) space.lanes = std::min<unsigned>(lanes, PowerOf2Ceil(knownExtent(space, 0)));
  return space;
}

std::optional<ItemSpace> mergedItemSpace(Function &kernel, weft::Specialization specialization, unsigned lanes) {
  auto [x, y, z] = std::exchange(specialization.localSize, {});
  auto isLocal = [](const Value *value) {
    return value->getType()->isPointerTy() && value->getType()->getPointerAddressSpace() == LocalSpace;
  };
  if (!specialization.manyTinyGroups || !specialization.smallIds || x >= lanes || y * z != 1 ||
      !callsTo(kernel, barrierPrimitive).empty() || any_of(make_pointer_range(kernel.args()), isLocal) ||
      any_of(reachableFrom(kernel), isLocal))
    return std::nullopt;
  return ItemSpace{.specialization = specialization, .lanes = lanes, .mergedWidth = x};
}

Tile chooseTile(Function &region, const ItemSpace &space, const Cpu &cpu) {
  unsigned lanes = space.lanes;
  unsigned budget = std::min(maxWidenedInstructions, maxKernelInstructions / space.regions);
  Tile best{lanes};
  if (lanes == 1 || space.vectorsAreSubGroups) return best;
  uint64_t arrayBytes = privateBytes(region);
  if (arrayBytes > maxWidenedArrayBytes) return {};
  if (region.getInstructionCount() > maxWidenedInstructions) return best;
  RegionModel model(region, cpu);
  double bestCost = model.cost(best);
  // Where each work-item walks its own stretch of memory, lanes idle and every load is a gather.
  if (model.hasDivergentLoop() && model.cost({}) * requiredGain < bestCost) return {};
  bool usesY = !space.isFlat && !region.getArg(IdParameter + 1)->use_empty();
  for (unsigned vectors = 2; vectors <= maxVectors; vectors *= 2)
    for (unsigned rows = 1; rows <= std::min(vectors, usesY ? maxRows : 1); rows *= 2) {
      Tile tile{lanes, vectors / rows, rows};
      bool divides = knownExtent(space, 0) % tile.span() == 0 && knownExtent(space, 1) % rows == 0;
      if (usesY && tile.columns > maxColumnsBesideRows) continue;
      if (!divides || arrayBytes * tile.items() > weft::optionalScratchBytes || model.instructions(tile) > budget)
        continue;
      double cost = model.cost(tile);
      if (cost * (best.items() == tile.items() ? 1 : requiredGain) < bestCost)
        std::tie(best, bestCost) = std::pair(tile, cost);
    }
  return best;
}

BasicBlock *latchToInterchange(Function &item, const ItemSpace &space) {
  const auto &size = space.specialization.localSize;
  if (space.lanes == 1 || space.vectorsAreSubGroups || space.folded || space.mergedWidth ||
      (space.isSizeKnown() && knownExtent(space, 0) < interchangedSpan / 4) ||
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
        leaps += divergence.variesInX(address) && strides[address] && !loop->isLoopInvariant(address);
      }
    if (dependences.size() == 1 && leaps > most) std::tie(latch, most) = std::pair(loop->getLoopLatch(), leaps);
  }
  return latch;
}

std::optional<Tile> groupTile(const Function &item, const ItemSpace &space) {
  if (!space.isSizeKnown() || space.lanes == 1 || space.vectorsAreSubGroups) return std::nullopt;
  unsigned x = knownExtent(space, 0), y = knownExtent(space, 1);
  if (!isPowerOf2_32(x) || !isPowerOf2_32(y) || knownExtent(space, 2) != 1 || x < space.lanes ||
      x / space.lanes * y > maxLockstepVectors || item.getInstructionCount() > maxKernelInstructions)
    return std::nullopt;
  return Tile{space.lanes, x / space.lanes, y};
}

bool favorsLockstep(Function &item, Tile group, const ItemSpace &space, const Cpu &cpu) {
  RegionModel model(item, cpu);
  return model.instructions(group) <= maxKernelInstructions &&
         model.carriedRegisters(group) <= cpu.vectorRegisters() * lockstepRegisterShare &&
         model.cost(group) <= model.cost(chooseTile(item, space, cpu)) * lockstepAllowance;
}

bool deservesTwoVersions(const Function &region) { return region.getInstructionCount() <= maxDuplicatedInstructions; }

} // namespace weftc
