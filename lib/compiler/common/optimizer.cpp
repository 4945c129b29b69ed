#include "compiler/common/optimizer.h"

#include "compiler/common/buffer_facts.h"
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

struct ObjectAliases : AAResultBase {
  ObjectAliases() = default;

  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): LLVM calls it through a template.
  AliasResult alias(const MemoryLocation &first, const MemoryLocation &second, AAQueryInfo &, const Instruction *) {
    return areInDifferentObjects(first.Ptr, second.Ptr) ? AliasResult::NoAlias : AliasResult::MayAlias;
  }

  bool invalidate(Function &, const PreservedAnalyses &, FunctionAnalysisManager::Invalidator &) { return false; }
};

struct ObjectAnalysis : AnalysisInfoMixin<ObjectAnalysis> {
  using Result = ObjectAliases;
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
    aliases.registerFunctionAnalysis<ObjectAnalysis>();
    aliases.registerFunctionAnalysis<BasicAA>();
    aliases.registerFunctionAnalysis<ScopedNoAliasAA>();
    return aliases;
  });
  functions.registerPass([] { return ObjectAnalysis(); });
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
