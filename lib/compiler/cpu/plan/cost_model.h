// The cost model: about how many cycles a region takes for each work-item, in each way of running it.
#pragma once

#include "compiler/cpu/plan/schedule.h"
#include "compiler/simd/strides.h"
#include "compiler/simd/tile.h"

#include <llvm/ADT/MapVector.h>

#include <map>

namespace weftc {

class Cpu;

/// For a normalised region whose lanes would run along its first `IdParameter`.
class CostModel {
public:
  /// The guess for a loop's number of rounds.
  static constexpr double loopRounds = 8;

  /// For tiles of one row, or for those of several and for serial code. A branch on y parts the rows, and is uniform
  /// within one.
  CostModel(llvm::Function &region, const Cpu &cpu, bool hasRows = false);

  /// For an access whose strides mislead: the number of vectors that hold the elements of all lanes, or zero if it
  /// takes the lanes one by one.
  static void setVectorsOfMemory(llvm::Instruction &access, unsigned vectors);

  const Cpu &cpu() const { return cpu_; }

  /// With work-items in the lanes. Infinite for a tile that makes no sense.
  double cost(Tile tile) const;
  struct SerialCost {
    double cycles = 0;
    bool usesVectors = false; ///< Its own, or in an inner loop.
  };
  /// With one work-item at a time, whose inner loops are vectorised `loopLanes` wide where they can be.
  SerialCost serialCost(unsigned loopLanes) const;

  /// Puts the instructions in the order that `cost` has assumed.
  void applySchedule(Tile tile) const;

  /// The size of the vectorised code, which compile time follows.
  unsigned instructions(Tile tile) const;
  /// The most registers that one loop needs from round to round.
  unsigned carriedRegisters(Tile tile) const;
  bool hasDivergentLoop() const;
  /// Whether it has loops, and lanes leave each innermost one together.
  bool hasOnlyUniformInnerLoops() const;
  /// Whether most branches that part lanes, and several, depend on nothing but the local id, as in a tree reduction.
  bool hasConstantMasks() const;
  /// Whether neighbouring work-items do not always touch neighbouring elements.
  bool hasScatteredAccess(unsigned lanes) const;
  /// Whether it streams through bytes or shorts, of which a register holds more than `lanes`.
  bool suitsMoreLanes(unsigned lanes) const;

private:
  struct Schedule {
    Body order; ///< Empty if the body is best as it is.
    double spillCycles = 0;
  };

  void estimateShares();
  bool isDivergent(const llvm::Loop *loop) const;
  double rounds(const llvm::Loop *loop, Tile tile) const;
  double roundCost(const llvm::Loop *loop, const Body &body, Tile tile, const Strides &strides) const;
  double likelihood(const llvm::BasicBlock *block, Tile tile) const;

  unsigned copies(const llvm::Value *value, Tile tile) const;
  bool isVector(const llvm::Value *value, Tile tile, const Strides &strides) const;
  unsigned registers(const llvm::Value *value, Tile tile, const Strides &strides) const;
  static llvm::Function *vectorCallee(const llvm::Instruction &instruction);
  static bool runsLaneByLane(const llvm::Instruction &instruction);
  double throughput(const llvm::Instruction &instruction, Tile tile, const Strides &strides) const;
  double serialThroughput(const llvm::Instruction &instruction) const;
  double laneByLaneCost(const llvm::Instruction &instruction, unsigned lanes) const;
  double accessCost(const llvm::Instruction &access, unsigned lanes, const Strides &strides) const;
  bool isLikelyNear(const llvm::Value *pointer, const Strides &strides) const;
  double branchCost(const llvm::Instruction &branch, Tile tile, const Strides &strides) const;
  Schedule schedule(const llvm::Loop *loop, const Body &body, Tile tile, const Strides &strides) const;
  double latency(const llvm::Loop *loop, const Body &body, Tile tile, const Strides &strides) const;
  double delay(const llvm::Instruction &instruction, Tile tile, const Strides &strides) const;
  llvm::DenseMap<const llvm::Value *, double> chainsFrom(const llvm::Value *start, const Body &body, Tile tile,
                                                         const Strides &strides) const;

  llvm::Function &region_;
  const Cpu &cpu_;
  Divergence divergence_;
  /// For each loop, and null for the rest: the instructions outside inner loops and rare paths.
  llvm::MapVector<const llvm::Loop *, Body> bodies_;
  /// For each node of the block order, the share of the work-items that are expected to come to it.
  std::vector<double> shares_;
  llvm::SmallPtrSet<const llvm::Loop *, 2> versionedLoops_; ///< See common_rounds.h.
  mutable std::map<const llvm::Loop *, Scheduler> schedulers_;
  /// By whether the code is vectorised.
  mutable std::map<std::pair<const llvm::Function *, bool>, double> calleeDelays_;
};

} // namespace weftc
