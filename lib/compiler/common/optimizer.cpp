#include "compiler/common/optimizer.h"

#include "compiler/common/compile_error.h"
#include "compiler/common/ir.h"

#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/BasicAliasAnalysis.h>
#include <llvm/Analysis/ScopedNoAliasAA.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Transforms/Scalar/InferAddressSpaces.h>

using namespace llvm;

namespace weftc {
namespace {

/// OpenCL's named address spaces are disjoint, but for one buffer that is passed as both global and constant.
struct AddressSpaceAliases : AAResultBase {
  AddressSpaceAliases() = default;

  AliasResult alias(const MemoryLocation &first, const MemoryLocation &second, AAQueryInfo &, const Instruction *) {
    unsigned a = memoryOf(first), b = memoryOf(second);
    return a != b && a != GenericSpace && b != GenericSpace ? AliasResult::NoAlias : AliasResult::MayAlias;
  }

  bool invalidate(Function &, const PreservedAnalyses &, FunctionAnalysisManager::Invalidator &) { return false; }

  static unsigned memoryOf(const MemoryLocation &location) {
    unsigned space = location.Ptr->getType()->getPointerAddressSpace();
    return space == ConstantSpace ? GlobalSpace : space;
  }
};

struct AddressSpaceAnalysis : AnalysisInfoMixin<AddressSpaceAnalysis> {
  using Result = AddressSpaceAliases;
  Result run(Function &, FunctionAnalysisManager &) { return Result(); }
  static inline AnalysisKey Key;
};

} // namespace

struct Optimizer::State {
  explicit State(TargetMachine *machine) : builder(machine) {}

  PassBuilder builder;
  TargetLibraryInfoImpl library{Triple()};
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager callGraph;
  ModuleAnalysisManager modules;
};

Optimizer::Optimizer(TargetMachine *machine) : state_(std::make_unique<State>(machine)) {
  auto &[builder, library, loops, functions, callGraph, modules] = *state_;
  // Type-based analysis is left out: kernels written for GPUs pun types freely, and GPU compilers let them.
  functions.registerPass([] {
    AAManager aliases;
    aliases.registerFunctionAnalysis<AddressSpaceAnalysis>();
    aliases.registerFunctionAnalysis<BasicAA>();
    aliases.registerFunctionAnalysis<ScopedNoAliasAA>();
    return aliases;
  });
  functions.registerPass([] { return AddressSpaceAnalysis(); });
  library.disableAllFunctions();
  functions.registerPass([this] { return TargetLibraryAnalysis(state_->library); });
  builder.registerPipelineParsingCallback([](StringRef name, FunctionPassManager &passes, auto) {
    if (name != "resolve-generic-pointers") return false;
    passes.addPass(InferAddressSpacesPass(GenericSpace));
    return true;
  });
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(callGraph);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, callGraph, modules);
}

Optimizer::~Optimizer() = default;

void Optimizer::run(Function &function, StringRef passes) {
  FunctionPassManager manager;
  if (Error error = state_->builder.parsePassPipeline(manager, passes)) throw InternalError(toString(std::move(error)));
  manager.run(function, state_->functions);
  state_->functions.clear();
}

} // namespace weftc
