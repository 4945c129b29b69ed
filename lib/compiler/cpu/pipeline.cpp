// The order of the CPU's passes, and the reasons for it. doc/compiler.md has the overview.
#include "compiler/cpu/pipeline.h"

#include "compiler/common/bitcode.h"
#include "compiler/common/builtin_library.h"
#include "compiler/common/conversions.h"
#include "compiler/common/debug_info.h"
#include "compiler/common/inline_calls.h"
#include "compiler/common/inline_ptx.h"
#include "compiler/common/integer_division.h"
#include "compiler/common/ir.h"
#include "compiler/common/kernel_layout.h"
#include "compiler/common/memory_intrinsics.h"
#include "compiler/common/opaque_types.h"
#include "compiler/common/optimizer.h"
#include "compiler/common/split_aggregates.h"
#include "compiler/common/votes_in_loops.h"
#include "compiler/cpu/debug/checks.h"
#include "compiler/cpu/debug/debug_variables.h"
#include "compiler/cpu/debug/report.h"
#include "compiler/cpu/emit.h"
#include "compiler/cpu/lower/address_spaces.h"
#include "compiler/cpu/lower/driver_calls.h"
#include "compiler/cpu/lower/fixed_arguments.h"
#include "compiler/cpu/lower/packed_dot.h"
#include "compiler/cpu/lower/sub_groups.h"
#include "compiler/cpu/lower/work_item_ids.h"
#include "compiler/cpu/plan/calls.h"
#include "compiler/cpu/plan/lanes.h"
#include "compiler/cpu/regions/group_loops.h"
#include "compiler/cpu/regions/suspension.h"
#include "compiler/cpu/regions/vectorize_loops.h"
#include "compiler/cpu/regions/waiting_loops.h"
#include "compiler/cpu/target/cpu.h"
#include "compiler/cpu/tune/exit_values.h"
#include "compiler/cpu/tune/extremes.h"
#include "compiler/cpu/tune/masked_accesses.h"
#include "compiler/cpu/tune/prefetch.h"
#include "compiler/cpu/tune/prefetch_blocks.h"
#include "compiler/cpu/tune/private_atomics.h"
#include "compiler/cpu/tune/promote_lanes.h"
#include "compiler/cpu/tune/split_blocks.h"
#include "compiler/cpu/tune/streaming_stores.h"
#include "compiler/simd/joined_indices.h"
#include "compiler/simd/normalize.h"
#include "compiler/simd/split_vectors.h"
#include "compiler/simd/widen_calls.h"

#include <llvm/IR/DebugInfo.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

namespace weftc {
namespace {

/// Unrolling makes the indices of small arrays constant, so that the second SROA can put them in registers. It runs
/// twice, for inner loops that count up to the outer index. Induction variables keep their 32 bits: widened, they would
/// take twice the vector registers.
constexpr const char *simplifyKernel =
    "sroa,resolve-generic-pointers,early-cse,instcombine<no-verify-fixpoint>,simplifycfg,"
    "loop-mssa(loop-rotate,licm),loop-unroll<O3;no-partial;no-runtime;no-peeling;no-upperbound>,"
    "instsimplify,simplifycfg,loop-unroll<O3;no-partial;no-runtime;no-peeling;no-upperbound>,"
    "sroa,resolve-generic-pointers,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg";

constexpr const char *simplifyScalars =
    "early-cse<memssa>,instcombine<no-verify-fixpoint>,loop-mssa(licm),adce,simplifycfg";

/// Sinking moves the addresses of each lane to the rare paths that gather.
constexpr const char *simplifyEntry =
    "sroa,instcombine<no-verify-fixpoint>,simplifycfg,early-cse<memssa>,sink,loop-mssa(licm),"
    "instcombine<no-verify-fixpoint>,adce,simplifycfg";

/// Work-items in a run of merged groups, if each needs scratch memory.
constexpr unsigned mergedItemsWithScratch = 128;

/// Groups within these sizes are taken to work on a block of a matrix.
constexpr unsigned maxBlockWidth = 64, minBlockHeight = 4;

/// Preparing code for lanes takes these apart, which makes worse scalar code.
bool suitsScalarCode(const Instruction &instruction) {
  return instruction.getType()->isVectorTy() || isa<SwitchInst>(instruction);
}

class Pipeline {
public:
  Pipeline(const weft::GenerateRequest &request, LLVMContext &context)
      : request_(request), target_(std::get<weft::CpuTarget>(request.target)), cpu_(Cpu::named(target_.name)),
        optimizer_(&cpu_.machine()), module_(extractKernel(request.bitcode, request.kernel, context)) {
    refuseInlinePtx(*module_);
  }

  weft::KernelCode run(CodeFormat format, std::string &log) {
    Function &kernel = *module_->getFunction(request_.kernel);
    DISubprogram *source = kernel.getSubprogram();
    // The source's own debug information is the only record of variables, so they are pinned before any pass runs.
    if (!target_.checks && source && kernel.hasFnAttribute(debuggableAttribute))
      variables_ = DebugVariables::pin(*module_);
    else if (!target_.checks && format != CodeFormat::Report)
      StripDebugInfo(*module_);
    result_ = {
        .fixedArguments = request_.fixedArguments, .isChecked = target_.checks, .isDebuggable = variables_.has_value()};

    defineSemantics();
    flatten(kernel);
    // The second tier must give the same results, which the optimiser is free to change in such a kernel.
    isRetunable_ = !isInspected() && !mayBeRearranged(kernel);
    if (isRetunable_) result_.shapingArguments = findShapingArguments(kernel);
    // Before the optimiser, so that short loops unroll and strides fold.
    fixArguments(kernel, request_.fixedArguments);
    Function &item = createItemFunction(kernel, space_);
    cpu_.setAttributes(item);
    vectorizeItem(prepare(item));
    addPrefetches();
    describeLaunches();
    if (format == CodeFormat::Report) return {.image = writeReport(source, request_.kernel, code_, reasons_)};
    for (const std::string &reason : reasons_) log += "remark: kernel '" + request_.kernel + "' " + reason + "\n";

    Function &entry = createEntry(*module_, request_.kernel, space_, regions_, code_);
    cpu_.setAttributes(entry);
    finish(entry);
    if (variables_) {
      entry.setSubprogram(source);
      variables_->describe(entry);
    }
    // The vectors of a tile take turns, as the cost model has assumed. Short of registers, LLVM's scheduler would run
    // them one after the other, and expose the latency of each. Serial code needs it, to move loads down to their uses.
    result_.image = emit(*module_, cpu_.machine(), format, hasTiles());
    return std::move(result_);
  }

private:
  bool isInspected() const { return target_.checks || variables_; }
  bool hasTiles() const {
    return any_of(code_, [](const RegionCode &region) { return region.tile.lanes > 1; });
  }

  /// Settles what LLVM leaves open, before any pass can take advantage of it.
  void defineSemantics() {
    // It reads the loops off the order of blocks that Clang left.
    keepVotesInLoops(*module_);
    linkBuiltins(*module_);
    cpu_.adopt(*module_);
    for (Function &function : *module_) {
      defineDivisionByZero(function);
      defineConversions(function);
    }
  }

  /// Inlines all calls, and decides what the lanes of a vector will be.
  void flatten(Function &kernel) {
    unsigned lanes = request_.kernel == weft::initializerKernel ? 1 : target_.lanes;
    if (!request_.specialization.manyTinyGroups || hintsFullVectors(kernel, lanes))
      lanes = chooseItemSpace(request_.specialization, lanes, false).lanes;
    bool keepsVectors = lanes > 1 && favorsOwnVectors(kernel, lanes);
    if (target_.checks) {
      inlineCalls(kernel, optimizer_, "mem2reg");
      optimizer_.run(kernel, "lower-switch,fix-irreducible");
      bool mayWait = classifyWaiting(kernel) != Waiting::Never;
      result_.mayLock = mayWait && maySignal(kernel);
      insertChecks(kernel, mayWait);
      StripDebugInfo(*module_);
    } else {
      if (lanes == 1 || keepsVectors)
        vectorizeBuiltins(*module_, optimizer_);
      else if (!isInspected())
        keepLargeCalls(kernel, optimizer_);
      inlineCalls(kernel, optimizer_);
    }

    bool hasSubGroups = usesSubGroups(kernel);
    if (hasSubGroups) {
      lanes = target_.subGroupSize(requiredSubGroupSize(kernel));
    } else if (keepsVectors || isInspected()) {
      lanes = 1;
      remark(Twine("runs at width 1: ") + (target_.checks ? "WEFT_CHECK is set"
                                           : variables_   ? "it was built with -g"
                                                          : "it is long, and its own vectors fill the registers"));
    }
    space_ = chooseItemSpace(request_.specialization, lanes, hasSubGroups);
    space_.maxLanes = target_.lanes;
    if (!hasSubGroups) space_ = mergedItemSpace(kernel, request_.specialization, lanes).value_or(space_);
    space_.vectorizesLoops = target_.lanes > 1 && !isInspected();
  }

  void remark(const Twine &reason) {
    if (!is_contained(reasons_, reason.str())) reasons_.push_back(reason.str());
  }

  /// From the inlined kernel to scalar code that is ready to be split and widened.
  RegionBodies prepare(Function &item) {
    // These come first, so that the optimiser sees ids and pointers as plain arithmetic.
    connectChecks(item);
    if (variables_)
      DebugVariables::spread(item);
    else
      relaxVolatileConstants(item);
    markImageDescriptors(item);
    lowerOpaqueTypes(item);
    lowerWorkItemIds(item, space_);
    lowerSubGroups(item, space_);
    lowerAddressSpaceTests(item);
    lowerPrintCalls(item);
    result_.enqueues = lowerServiceCalls(item);
    // `restrict` speaks of one work-item's pointers; behind a barrier are the other work-items.
    for (CallInst *barrier : callsTo(item, barrierPrimitive)) barrier->setAAMetadata(AAMDNodes());

    keepWaitingLoopsInShape(item, [&] { optimizer_.run(item, simplifyKernel); });
    // After SROA, which takes most copies of structures apart by itself.
    expandMemoryIntrinsics(item);
    joinSplitIndices(item);
    SmallVector<Function *, 2> forms{&item};
    if (space_.lanes > 1 && callsTo(item, barrierPrimitive).empty() && any_of(instructions(item), suitsScalarCode)) {
      ValueToValueMapTy unused;
      forms.push_back(CloneFunction(&item, unused));
      // Built-ins work element by element.
      if (deservesTwoVersions(item) && any_of(instructions(item), IsaPred<InsertElementInst>))
        optimizer_.run(*forms.back(), "slp-vectorizer,instcombine<no-verify-fixpoint>");
    }
    if (space_.lanes > 1) {
      splitAggregateAccesses(item);
      splitBfloatDots(item);
      splitVectors(item, optimizer_);
    } else {
      joinPackedDots(item);
    }
    optimizer_.run(item, simplifyScalars);
    // InstCombine puts a few vectors together again.
    if (space_.lanes > 1) splitVectors(item, optimizer_);
    // Alias analysis tells variables apart more easily than offsets in one block, so they are placed last.
    for (Function *form : forms) markPrivateAtomics(*form);
    placeVariables(forms);
    normalizeControlFlow(item, optimizer_);
    space_.isFlat = item.getArg(IdParameter + 1)->use_empty();
    return {.region = &item, .asWritten = forms.size() > 1 ? forms[1] : nullptr};
  }

  /// Divides the kernel into regions, and makes the code for each.
  void vectorizeItem(const RegionBodies &whole) {
    Function &item = *whole.region;
    bool hasBarriers = !callsTo(item, barrierPrimitive).empty();
    Waiting waiting = classifyWaiting(item);
    result_.mayWait = waiting != Waiting::Never;
    regions_ = {{{.function = &item, .share = 1}}};
    if (hasBarriers && waiting != Waiting::ForAnyItem)
      if (auto lockstep = vectorizeInLockstep(item, space_, cpu_, optimizer_, runnersUp_))
        return code_.push_back(*lockstep);

    if (BasicBlock *latch =
            hasBarriers || result_.mayWait || !isRetunable_ ? nullptr : latchToInterchange(item, space_)) {
      runnersUp_.emplace_back(0, weft::Variant::Interchanged);
      if (request_.specialization.variant == weft::Variant::Interchanged) {
        insertBarrierAfter(*latch);
        normalizeControlFlow(item, optimizer_);
        result_.tile[0] = interchangedSpan;
        hasBarriers = true;
      }
    }
    if (hasBarriers) regions_ = splitAtBarriers(item, space_, groupScratch_);
    for (const Region &region : regions_.all) {
      space_.regionShare = region.share;
      if (hasBarriers) optimizer_.run(*region.function, "early-cse,simplifycfg");
      code_.push_back(waiting == Waiting::ForAnyItem ? suspendAndVectorize(*region.function)
                                                     : vectorize(hasBarriers ? RegionBodies{region.function} : whole));
    }
  }

  RegionCode suspendAndVectorize(Function &region) {
    normalizeControlFlow(region, optimizer_);
    Suspension suspension = suspendWaitingLoops(region, space_, groupScratch_);
    if (suspension.resume)
      for (Function *part : {&region, suspension.resume}) optimizer_.run(*part, "simplifycfg,early-cse,adce");
    RegionCode code = vectorize({.region = &region, .resume = suspension.resume});
    for (const DebugLoc &loop : suspension.loops) code.remarks.push_back({Hindrance::Wait, loop});
    return code;
  }

  RegionCode vectorize(const RegionBodies &bodies) {
    Strategy strategy = chooseStrategy(bodies, space_, cpu_, optimizer_);
    if (strategy.remark) remark(strategy.remark);
    append_range(runnersUp_, strategy.runnersUp);
    return vectorizeRegion(strategy, bodies.resume, space_, cpu_, optimizer_);
  }

  void addPrefetches() {
    const bool hasBlocks = space_.knownExtent(0) <= maxBlockWidth && space_.knownExtent(1) >= minBlockHeight;
    for (auto [index, code] : enumerate(code_)) {
      if (!code.whole || code.tile.lanes == 1 || code.axis != 0 || code.pairsRows) continue;
      // Inside a loop, the next group is too far off.
      if (hasBlocks && !regions_.mayRepeat(index)) prefetchLaterGroups(*code.whole);
      prefetchLaterTiles(*code.whole, code.tile.span());
    }
    if (code_.size() > 1) regions_.blockTableBytes = prefetchNextBlocks(regions_, code_, space_);
  }

  /// What the driver must know to launch the code, and to try others.
  void describeLaunches() {
    result_.scratchPerItem = groupScratch_.bytesPerItem();
    result_.axis = code_.front().axis;
    for (const RegionCode &region : code_) {
      result_.tile = {std::max(result_.tile[0], region.tile.span()), std::max(result_.tile[1], region.tile.rows)};
      result_.scratchFixed = std::max(result_.scratchFixed, region.scratchBytes);
    }
    if (space_.mergedWidth && result_.scratchPerItem) {
      // The driver sizes scratch memory for one of the kernel's own groups.
      space_.maxMergedGroups = mergedItemsWithScratch / space_.mergedWidth;
      result_.scratchFixed += result_.scratchPerItem * mergedItemsWithScratch;
    }
    if (!isRetunable_) return;
    std::ranges::sort(runnersUp_);
    for (weft::Variant variant : make_second_range(runnersUp_))
      if (!is_contained(result_.runnersUp, variant)) result_.runnersUp.push_back(variant);
  }

  void finish(Function &entry) {
    vectorizeCallees(*module_, cpu_, optimizer_);
    inlineCalls(entry, optimizer_);
    loadArgumentBlockOnce(entry);
    // Widening has run each atomic lane by lane, and needed to see it for that.
    relaxLocalAtomics(entry);
    privatizeAtomics(entry, cpu_.description().privateCacheBytes);
    for (Function &function : *module_) {
      if (function.isDeclaration()) continue;
      cpu_.setAttributes(function);
      cpu_.lowerPrimitives(function);
      if (result_.mayWait && cpu_.description().ordersWeakly) orderUpdates(function);
      if (&function == &entry || tileOfStub(function)) polish(function);
    }
  }

  void polish(Function &function) {
    tolerateMisalignment(function);
    verify(function, "widening");
    optimizer_.run(function, simplifyEntry);
    if (hasTiles()) vectorizeUniformLoops(function, optimizer_);
    // These arrange code for the processor, and the optimiser would undo them.
    simplifyExtremes(function);
    rewriteExitValues(function);
    if (Intrinsic::ID fence = cpu_.description().streamingFence; fence && request_.specialization.exceedsCache)
      streamStores(function, fence);
    if (cpu_.vectors().masking == VectorUnit::Masking::SlowStores) avoidMaskedStores(function);
    if (cpu_.vectors().masking == VectorUnit::Masking::Emulated) emulateMaskedAccesses(function);
    if (!cpu_.vectors().hasMaskRegisters) promoteLanes(function, cpu_.vectors().lanes());
    splitLongBlocks(function);
  }

  const weft::GenerateRequest &request_;
  const weft::CpuTarget &target_;
  const Cpu &cpu_;
  Optimizer optimizer_;
  std::unique_ptr<Module> module_;
  weft::KernelCode result_;
  ItemSpace space_;
  Regions regions_;
  std::vector<RegionCode> code_; ///< For each region.
  ScratchLayout groupScratch_;
  bool isRetunable_ = false;
  RunnersUp runnersUp_;
  std::optional<DebugVariables> variables_; ///< Of a kernel that was built with -g.
  std::vector<std::string> reasons_;        ///< Why code is not widened.
};

} // namespace

weft::KernelCode generateForCpu(const weft::GenerateRequest &request, CodeFormat format, LLVMContext &context,
                                std::string &log) {
  return Pipeline(request, context).run(format, log);
}

} // namespace weftc
