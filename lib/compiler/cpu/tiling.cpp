#include "compiler/cpu/tiling.h"

#include "compiler/common/builtin_library.h"
#include "compiler/common/ir.h"
#include "compiler/cpu/target.h"
#include "compiler/simd/markers.h"
#include "compiler/simd/strides.h"

#include <llvm/IR/IntrinsicInst.h>

#include <cmath>

using namespace llvm;

namespace weftc {
namespace {

/// Compile time is about proportional to these two.
constexpr unsigned maxWidenedInstructions = 1200, maxDuplicatedInstructions = 1500;

/// Splitting `uint16` makes 16 times the code and the live values. Beyond this many operations that outweighs the gain
/// from running the scalar parts on vectors too.
constexpr uint64_t maxSplitOperations = 2000;

/// A lane that has left a loop idles until the whole tile has, so such loops get small tiles.
constexpr unsigned maxDivergentVectors = 4;

constexpr unsigned maxColumns = 4, maxRows = 4;

// In cycles, for a typical core of the last ten years.
constexpr double operationCost = 0.5, scalarCost = 0.25, loadCost = 0.75, gatherCost = 16, spillCost = 1;
constexpr double floatLatency = 4, integerLatency = 1;

/// A larger tile must be this much faster to be worth its code and its coarser edges.
constexpr double requiredGain = 1.08;

/// The known trip count of the loop over a dimension, or zero.
unsigned knownExtent(const ItemSpace &space, unsigned dimension) {
  const auto &size = space.specialization.localSize;
  if (!space.folded) return size[dimension];
  return dimension == 0 ? size[0] * size[1] * size[2] : 1;
}

/// The arithmetic of a function and all that it calls.
struct Arithmetic {
  uint64_t operations = 0, elements = 0;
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
      own = {1, vector ? vector->getNumElements() : 1};
    total = {SaturatingAdd(total.operations, own.operations), SaturatingAdd(total.elements, own.elements)};
  }
  return known[&function] = total;
}

/// Estimates the cycles that one vector of work-items spends in a round of each innermost loop.
class LoopModel {
public:
  LoopModel(Function &region, unsigned lanes, const Cpu &cpu)
      : region_(region), lanes_(lanes), cpu_(cpu), divergence_(region, idSeeds(region)) {}

  double cost(Tile tile) const {
    Strides strides(divergence_, tile.span(), region_.getArg(IdParameter));
    double total = 0;
    for (Loop *loop : divergence_.order().loops().getLoopsInPreorder()) {
      if (!loop->isInnermost()) continue;
      if (divergence_.splits(divergence_.order().tailOf(loop)) && tile.columns * tile.rows > maxDivergentVectors)
        return HUGE_VAL;
      total += std::max(throughput(*loop, tile, strides) + spills(*loop, tile, strides), latency(*loop)) *
               std::pow(8, loop->getLoopDepth());
    }
    return total / (tile.columns * tile.rows);
  }

  unsigned instructions(Tile tile) const {
    unsigned total = 0;
    for (Instruction &instruction : llvm::instructions(region_)) total += copies(&instruction, tile);
    return total;
  }

private:
  unsigned copies(const Value *value, Tile tile) const {
    return (divergence_[value] & OnX ? tile.columns : 1) * (divergence_[value] & OnY ? tile.rows : 1);
  }

  /// Zero for what stays in scalar registers: uniform values, and addresses with a stride.
  unsigned registers(const Value *value, Tile tile, const Strides &strides) const {
    if (value->getType()->isVoidTy() || value->getType()->isIntegerTy(1)) return 0;
    if (value->getType()->isIntOrPtrTy() && strides[value]) return 0;
    unsigned bytes = region_.getDataLayout().getTypeStoreSize(value->getType()) * lanes_;
    return copies(value, tile) * divideCeil(bytes, cpu_.vectorBytes());
  }

  double throughput(const Loop &loop, Tile tile, const Strides &strides) const {
    double total = 0;
    for (BasicBlock *block : loop.blocks())
      for (Instruction &instruction : *block) {
        if (isa<PHINode, ExtractElementInst, InsertElementInst>(instruction)) continue;
        const Value *address = getLoadStorePointerOperand(&instruction);
        bool isVector =
            divergence_.variesInX(&instruction) && !(instruction.getType()->isIntOrPtrTy() && strides[&instruction]);
        if (address)
          total += copies(&instruction, tile) * (strides[address] ? loadCost : gatherCost);
        else if (runsSerially(instruction))
          total += copies(&instruction, tile) * gatherCost;
        else if (isVector)
          total += std::max(registers(&instruction, tile, strides), copies(&instruction, tile)) * operationCost;
        else
          total += scalarCost * (divergence_[&instruction] & OnY ? tile.rows : 1);
      }
    return total;
  }

  static bool runsSerially(const Instruction &instruction) {
    const auto *call = dyn_cast<CallInst>(&instruction);
    return instruction.isAtomic() || (call && !isa<IntrinsicInst>(call) && !call->hasFnAttr(elementwiseAttribute));
  }

  /// Loop-carried values and their temporaries need registers; invariants are as good in memory.
  double spills(const Loop &loop, Tile tile, const Strides &strides) const {
    unsigned live = 3 + tile.columns + tile.rows;
    for (PHINode &phi : loop.getHeader()->phis()) live += registers(&phi, tile, strides);
    return live > cpu_.vectorRegisters() ? (live - cpu_.vectorRegisters()) * 2 * spillCost : 0;
  }

  /// The longest chain from a loop-carried value to the same value in the next round.
  double latency(const Loop &loop) const {
    const BlockOrder &order = divergence_.order();
    double longest = 0;
    for (PHINode &phi : loop.getHeader()->phis()) {
      if (!divergence_.variesInX(&phi)) continue;
      DenseMap<const Value *, double> ready{{&phi, 0}};
      for (unsigned node = order.indexOf(loop.getHeader()); node < order.tailOf(&loop); node++)
        for (Instruction &instruction : *order[node].block) {
          if (node == order.indexOf(loop.getHeader()) && isa<PHINode>(instruction)) continue;
          double start = -1;
          for (Value *operand : instruction.operand_values()) start = std::max(start, ready.lookup_or(operand, -1));
          if (start >= 0)
            ready[&instruction] = start + (instruction.getType()->isFloatingPointTy() ? floatLatency : integerLatency);
        }
      longest = std::max(longest, ready.lookup(phi.getIncomingValueForBlock(loop.getLoopLatch())));
    }
    return longest;
  }

  Function &region_;
  unsigned lanes_;
  const Cpu &cpu_;
  Divergence divergence_;
};

} // namespace

bool favorsOwnVectors(Function &kernel, unsigned lanes) {
  DenseMap<Function *, Arithmetic> known;
  auto [operations, elements] = countArithmetic(kernel, known);
  return elements > maxSplitOperations && elements / operations >= std::max(lanes / 2, 3U);
}

ItemSpace chooseItemSpace(const weft::Specialization &specialization, unsigned lanes, bool usesSubGroups) {
  const auto &[x, y, z] = specialization.localSize;
  if (usesSubGroups && lanes > 1) return {specialization, x == 0 || x % lanes != 0, lanes, true};
  // At half the width, rows of whole vectors beat full vectors that need gathers.
  ItemSpace space{specialization, x != 0 && x * 2 < lanes && y * z > 1, lanes};
  if (space.isSizeKnown()) space.lanes = std::min<unsigned>(lanes, PowerOf2Ceil(knownExtent(space, 0)));
  return space;
}

Tile chooseTile(Function &region, const ItemSpace &space, const Cpu &cpu) {
  unsigned lanes = space.lanes;
  Tile best{lanes};
  if (space.vectorsAreSubGroups || region.getInstructionCount() > maxWidenedInstructions) return best;
  LoopModel model(region, lanes, cpu);
  double bestCost = model.cost(best);
  bool usesY = !region.getArg(IdParameter + 1)->use_empty();
  for (unsigned vectors = 2; vectors <= maxColumns * maxRows && bestCost > 0; vectors *= 2)
    for (unsigned rows = 1; rows <= std::min(vectors, usesY ? maxRows : 1); rows *= 2) {
      Tile tile{lanes, vectors / rows, rows};
      bool divides = knownExtent(space, 0) % tile.span() == 0 && knownExtent(space, 1) % rows == 0;
      if (tile.columns > maxColumns || !divides || model.instructions(tile) > maxWidenedInstructions) continue;
      double cost = model.cost(tile);
      if (cost * (best.items() == tile.items() ? 1 : requiredGain) < bestCost)
        std::tie(best, bestCost) = std::pair(tile, cost);
    }
  return best;
}

bool deservesTwoVersions(const Function &region) { return region.getInstructionCount() <= maxDuplicatedInstructions; }

} // namespace weftc
