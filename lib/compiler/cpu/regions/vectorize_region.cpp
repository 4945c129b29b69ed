#include "compiler/cpu/regions/vectorize_region.h"

#include "compiler/common/integer_division.h"
#include "compiler/common/ir.h"
#include "compiler/common/optimizer.h"
#include "compiler/cpu/debug/report.h"
#include "compiler/cpu/lower/sub_groups.h"
#include "compiler/cpu/regions/barrier_regions.h"
#include "compiler/cpu/regions/distribute_loops.h"
#include "compiler/cpu/regions/private_arrays.h"
#include "compiler/cpu/regions/vectorize_loops.h"
#include "compiler/cpu/target/cpu.h"
#include "compiler/simd/assume_clamps.h"
#include "compiler/simd/assume_guards.h"
#include "compiler/simd/common_rounds.h"
#include "compiler/simd/linearize.h"
#include "compiler/simd/markers.h"
#include "compiler/simd/normalize.h"
#include "compiler/simd/parts.h"
#include "compiler/simd/shared_quotients.h"
#include "compiler/simd/strided_addresses.h"
#include "compiler/simd/uniform_bounds.h"
#include "compiler/simd/widen.h"
#include "compiler/simd/widen_calls.h"
#include "compiler/simd/widen_memory.h"
#include "compiler/simd/word_gather.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

namespace weftc {
namespace {

/// Without lanes to fill, 64-bit induction variables save a conversion in each round.
constexpr const char *simplifySerial = "loop-mssa(licm,indvars)";

/// Loads that all rows share are invariant in the loop over rows.
bool hasManyInvariantLoads(Function &scalar, Tile tile, const Cpu &cpu) {
  size_t registers = 0;
  Divergence divergence(scalar);
  for (LoadInst *load : instructionsOf<LoadInst>(scalar)) {
    if (load->hasMetadata(LLVMContext::MD_invariant_load)) continue;
    unsigned copies = divergence[load] == Uniform ? 1 : divergence[load] == OnX && tile.rows > 1 ? tile.columns : 0;
    registers += partTypes(load->getType()).size() * copies;
  }
  return registers > cpu.vectors().registers;
}

/// `scalar` is normalised, and has the markers of its place in the tile.
Function *vectorizeTile(Function &scalar, Tile tile, const Cpu &cpu, Optimizer &optimizer, Remarks &remarks) {
  markStridedAddresses(scalar, tile.span());
  guardDivisions(scalar);
  linearize(scalar);
  optimizer.run(scalar, "instsimplify,adce");
  normalizeControlFlow(scalar, optimizer);
  return widen(scalar, tile, cpu.vectors(), cpu.machine().getTargetTransformInfo(scalar), remarks);
}

class RegionVectorizer {
public:
  RegionVectorizer(Function &region, const ItemSpace &space, const Cpu &cpu, Optimizer &optimizer)
      : region_(region), space_(space), cpu_(cpu), optimizer_(optimizer),
        code_{.axis = space.axis, .pairsRows = space.pairsRows} {}

  RegionCode run(Tile tile) {
    code_.tile = tile;
    unsigned lanes = code_.edgeLanes = std::min(tile.lanes, space_.lanes);
    if (lanes == 1) {
      code_.whole = scalarCopy(space_.vectorizesLoops);
      return code_;
    }

    bool hasEdges = !space_.isSizeKnown() || space_.knownExtent(0) % lanes != 0;
    if (!deservesTwoVersions(region_)) {
      (hasEdges ? code_.partial : code_.whole) = vectorize(copyFor(tile, hasEdges), tile);
      return code_;
    }
    Function &whole = copyFor(tile);
    // Masks cost little on one vector, so guards alone do not justify a second version.
    bool hasShortRows = space_.isSizeKnown() && space_.knownExtent(0) <= 2 * tile.span();
    bool mayRefuse = false;
    auto assumed = [&](bool hasChanged) {
      if (hasChanged) normalizeControlFlow(whole, optimizer_);
      mayRefuse |= hasChanged;
    };
    bool hasGuards = (hasEdges || tile.items() > lanes) && assumeGuards(whole, hasShortRows);
    assumed(assumeSharedQuotients(whole) || hasGuards);
    assumed(assumeClamps(whole, tile.span(), whole.getArg(GroupParameter + space_.axis)));
    code_.whole = vectorizeWhole(whole, tile);
    if (hasEdges || mayRefuse) code_.partial = vectorize(copyFor({lanes}, hasEdges), {lanes});
    return code_;
  }

  /// Only the version that runs one vector under a mask.
  Function *runMasked(unsigned lanes) {
    normalizeControlFlow(region_, optimizer_);
    return lanes == 1 ? scalarCopy(false) : vectorize(copyFor({lanes}, true), {lanes});
  }

  /// The tile is the whole group.
  RegionCode runInLockstep(Tile group) {
    code_.tile = group;
    code_.whole = vectorizeWhole(copyFor(group), group);
    return code_;
  }

private:
  Function *scalarCopy(bool vectorizesLoops) {
    Function &copy = copyFor({});
    auto widenRounds = [&](Function &round, Tile tile, bool hasEdges) {
      ItemSpace strip{.lanes = tile.lanes};
      RegionVectorizer rounds(round, strip, cpu_, optimizer_);
      return rounds.vectorize(rounds.copyFor(tile, hasEdges), tile);
    };
    code_.hasVectorLoops = vectorizesLoops && distributeLoops(copy, cpu_, optimizer_, widenRounds);
    guardDivisions(copy);
    optimizer_.run(copy, simplifySerial);
    code_.hasVectorLoops |= vectorizesLoops && vectorizeInnerLoops(copy, optimizer_);
    return &copy;
  }

  /// A copy of the region in which the work-item's position is that of the tile plus its place in the tile.
  Function &copyFor(Tile tile, bool checkBounds = false) {
    ValueToValueMapTy unused;
    Function &copy = *CloneFunction(&region_, unused);
    Instruction &start = newEntryBlock(copy);
    IRBuilder<> builder(&start);
    auto place = [&](unsigned dimension, Marker marker, unsigned size) -> std::pair<Value *, Value *> {
      Value *origin = copy.getArg(IdParameter + dimension);
      if (size == 1) return {builder.getInt32(0), origin};
      // The mask changes nothing, but tells which bits are zero.
      Value *aligned = builder.CreateAnd(origin, -size);
      CallInst *offset = createMarker(builder, marker);
      offset->addRangeRetAttr(ConstantRange(APInt(32, 0), APInt(32, size)));
      Value *position = builder.CreateAdd(aligned, offset, "", true, true);
      origin->replaceUsesWithIf(position, [&](Use &use) { return use.getUser() != aligned; });
      return {offset, position};
    };
    auto [lane, x] = place(0, Marker::Lane, tile.span());
    auto [row, y] = place(1, Marker::Row, tile.rows);
    placeSubGroup(copy, space_);
    if (tile.lanes > 1) unifyBounds(copy, tile.span());

    ScratchLayout layout;
    Value *index = builder.CreateAdd(lane, builder.CreateMul(row, builder.getInt32(tile.span())), "", true, true);
    placePrivateArrays(builder, {copy.getArg(ScratchParameter), builder.getInt32(tile.items()), index, tile.lanes > 1},
                       layout);
    code_.scratchBytes = std::max(code_.scratchBytes, layout.bytesPerItem() * tile.items());

    if (checkBounds) {
      BasicBlock *outside = BasicBlock::Create(copy.getContext(), "", &copy);
      createPlainReturn(*outside);
      Triplet extents = space_.extents(builder, space_.sizes(copy));
      Value *isInside = builder.CreateICmpSLT(x, extents[0]);
      if (tile.rows > 1) isInside = builder.CreateAnd(isInside, builder.CreateICmpSLT(y, extents[1]));
      builder.CreateCondBr(isInside, start.getSuccessor(0), outside);
      start.eraseFromParent();
    }
    if (tile.lanes > 1) normalizeControlFlow(copy, optimizer_);
    return copy;
  }

  Function *vectorizeWhole(Function &scalar, Tile tile) {
    if (separateCommonRounds(scalar)) normalizeControlFlow(scalar, optimizer_);
    return vectorize(scalar, tile);
  }

  Function *vectorize(Function &scalar, Tile tile) {
    scope_exit discard([&] { scalar.eraseFromParent(); });
    forgetSharedQuotients(scalar);
    Remarks remarks;
    if (!scalar.getParent()->debug_compile_units().empty()) remarkOnControlFlow(scalar, remarks);
    Function *wide = vectorizeTile(scalar, tile, cpu_, optimizer_, remarks);
    code_.hasManyInvariantLoads |= hasManyInvariantLoads(scalar, tile, cpu_);
    if (!code_.whole) code_.remarks = std::move(remarks);
    return wide;
  }

  Function &region_;
  const ItemSpace &space_;
  const Cpu &cpu_;
  Optimizer &optimizer_;
  RegionCode code_;
};

} // namespace

RegionCode vectorizeRegion(const Strategy &strategy, Function *resume, const ItemSpace &space, const Cpu &cpu,
                           Optimizer &optimizer) {
  RegionCode code = RegionVectorizer(*strategy.body, space.arranged(strategy.axis, strategy.pairsRows), cpu, optimizer)
                        .run(strategy.tile);
  if (resume) code.resume = RegionVectorizer(*resume, space, cpu, optimizer).runMasked(code.edgeLanes);
  return code;
}

void vectorizeCallees(Module &module, const Cpu &cpu, Optimizer &optimizer) {
  // Vectorising one stub may add others to the end of the list.
  SmallPtrSet<Function *, 4> done;
  for (Function &stub : module) {
    std::optional<Tile> tile = tileOfStub(stub);
    if (!tile || stub.use_empty() || done.contains(&stub)) continue;
    InlineFunctionInfo info;
    std::ignore = InlineFunction(*instructionsOf<CallInst>(stub).back(), info);
    normalizeControlFlow(stub, optimizer);
    Remarks unused;
    Function *wide = vectorizeTile(stub, *tile, cpu, optimizer, unused);
    stub.replaceAllUsesWith(wide);
    done.insert(wide);
  }
}

std::optional<RegionCode> vectorizeInLockstep(Function &item, const ItemSpace &space, const Cpu &cpu,
                                              Optimizer &optimizer, RunnersUp &runnersUp) {
  if (!allowsLockstep(item, space) || !callsTo(item, exchangePrimitive).empty()) return std::nullopt;
  ValueToValueMapTy unused;
  Function &copy = *CloneFunction(&item, unused);
  lowerCalls(copy, barrierPrimitive, [](IRBuilder<> &builder, CallInst &) {
    createMarker(builder, Marker::Lockstep);
    return nullptr;
  });
  std::optional<Strategy> strategy = chooseLockstep(copy, space, cpu, optimizer, runnersUp);
  if (!strategy) return std::nullopt;
  return RegionVectorizer(*strategy->body, space.arranged(strategy->axis, strategy->pairsRows), cpu, optimizer)
      .runInLockstep(strategy->tile);
}

} // namespace weftc
