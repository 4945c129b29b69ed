// The order of the passes for NVIDIA GPUs. doc/cuda.md has the overview.
#include "compiler/cuda/pipeline.h"

#include "compiler/common/assembler_options.h"
#include "compiler/common/bitcode.h"
#include "compiler/common/compile_error.h"
#include "compiler/common/conversions.h"
#include "compiler/common/emit_code.h"
#include "compiler/common/inline_calls.h"
#include "compiler/common/inline_ptx.h"
#include "compiler/common/integer_division.h"
#include "compiler/common/ir.h"
#include "compiler/common/math_options.h"
#include "compiler/common/memory_scopes.h"
#include "compiler/common/opaque_types.h"
#include "compiler/common/optimizer.h"
#include "compiler/common/program_variables.h"
#include "compiler/common/textures.h"
#include "compiler/common/votes_in_loops.h"
#include "compiler/cuda/address_spaces.h"
#include "compiler/cuda/builtins.h"
#include "compiler/cuda/denormals.h"
#include "compiler/cuda/entry.h"
#include "compiler/cuda/memory_model.h"
#include "compiler/cuda/print_calls.h"
#include "compiler/cuda/shared_memory.h"
#include "compiler/cuda/target.h"
#include "compiler/cuda/tensor_cores.h"
#include "compiler/cuda/unrolling.h"
#include "compiler/cuda/warps.h"

#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Passes/PassBuilder.h>

using namespace llvm;

namespace weftc {
namespace {

struct FoldVotes : PassInfoMixin<FoldVotes> {
  static PreservedAnalyses run(Function &function, FunctionAnalysisManager &) {
    return foldVotes(function) ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }
};

/// LLVM's standard pipeline. `Optimizer` will not do, as its alias analysis knows SPIR's address spaces.
void optimize(Module &module, TargetMachine &machine) {
  PipelineTuningOptions tuning;
  tuning.LoopVectorization = tuning.LoopInterleaving = tuning.SLPVectorization = false;
  PassBuilder builder(&machine, tuning);
  builder.registerPeepholeEPCallback(
      [](FunctionPassManager &passes, OptimizationLevel) { passes.addPass(FoldVotes()); });
  builder.registerVectorizerStartEPCallback(
      [](FunctionPassManager &passes, OptimizationLevel) { passes.addPass(LimitUnrolling()); });
  builder.registerOptimizerLastEPCallback([](ModulePassManager &passes, OptimizationLevel, ThinOrFullLTOPhase) {
    passes.addPass(createModuleToFunctionPassAdaptor(LimitUnrolling()));
  });
  TargetLibraryInfoImpl library(machine.getTargetTriple());
  library.disableAllFunctions();
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager callGraph;
  ModuleAnalysisManager modules;
  functions.registerPass([&] { return TargetLibraryAnalysis(library); });
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(callGraph);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, callGraph, modules);
  const NvccUnrolling unrolling;
  builder.buildPerModuleDefaultPipeline(OptimizationLevel::O3).run(module, modules);
}

/// CUDA has a border only for normalised coordinates. A volume needs a second copy, which only a filter repays. That
/// filter is off by more than the 0.005 that the CTS allows, so the program must have asked for speed over accuracy.
bool suitsTextureUnits(uint32_t sampler, bool isVolume, bool isRelaxed) {
  using namespace weft::abi;
  if (isVolume && !(sampler & LinearFilter && isRelaxed)) return false;
  return sampler & NormalizedCoordinates || (sampler & AddressingMask) == ClampToEdge;
}

/// ptxas ignores the limit that the driver passes, once a kernel names the size of its blocks.
void limitRegisters(Function &entry, const weft::Specialization &facts, uint32_t maxRegisters) {
  const auto &[x, y, z] = facts.localSize;
  if (!maxRegisters || !x) return;
  // A multiprocessor has four parts, and deals registers to their warps in eights.
  const uint32_t available = alignDown(weft::abi::registersInBlock / alignTo(x * y * z, 4 * weft::abi::warpSize), 8);
  entry.addFnAttr("nvvm.maxnreg", std::to_string(std::min(maxRegisters, available)));
}

/// Leaves one entry, in which no primitive remains, and adds to `code` what the driver must know of it.
void lower(Module &module, const std::string &name, const weft::GenerateRequest &request, TargetMachine &machine,
           weft::KernelCode &code) {
  const weft::Specialization &facts = request.specialization;
  const bool flushes = mayFlushDenormals(module), isRelaxed = hasUnsafeMath(module);
  Optimizer optimizer;
  code.assembler = assemblerOptionsOf(*module.getFunction(name));
  keepVotesInLoops(module);
  code.textures =
      extractTextureReads(*module.getFunction(name), facts, optimizer, [&](uint32_t sampler, bool isVolume) {
        return suitsTextureUnits(sampler, isVolume, isRelaxed);
      });
  linkCudaBuiltins(module, std::get<weft::CudaTarget>(request.target));
  applyMemoryScopes(module);
  adoptForNvptx(module, machine);
  for (Function &function : module) {
    defineDivisionByZero(function);
    defineConversions(function);
  }
  Function &kernel = *module.getFunction(name);
  inlineCalls(kernel, optimizer);

  Function &entry = createCudaEntry(kernel, facts, code.textures.size());
  lowerOpaqueTypes(entry);
  prepareSharedMemory(entry, facts);
  optimizer.run(entry, "sroa,resolve-generic-pointers,sroa,dce");
  if (!facts.overlappingArguments) markDistinctBuffers(entry);
  placeProgramVariables(entry, [](IRBuilderBase &builder, Type *pointer) {
    return loadCudaLaunchField(builder, pointer, offsetof(weft::abi::GpuLaunch, globals));
  });
  lowerWarpPrimitives(entry, facts, optimizer);
  lowerMatrixPrimitives(entry);
  lowerCudaPrintCalls(entry);
  lowerThreadIds(entry, facts);
  lowerSynchronization(entry);

  mapAddressSpaces(module, name != weft::initializerKernel);
  Function &mapped = *module.getFunction(weft::abi::cudaEntryName(name));
  if (flushes) mapped.addFnAttr("denormal-fp-math-f32", "preserve-sign,preserve-sign");
  limitRegisters(mapped, facts, code.assembler.maxRegisters);
  unwrapInlinePtx(mapped);
  verify(mapped, "lowering");
  optimize(module, machine);
  skipDenormalScaling(mapped);
  code.scratchFixed = std::max(code.scratchFixed, placeSharedMemory(mapped));
}

std::vector<std::string> chosenKernels(const weft::GenerateRequest &request, LLVMContext &context) {
  if (!request.kernel.empty()) return {request.kernel};
  std::vector<std::string> names;
  std::unique_ptr<Module> program = readBitcode(request.bitcode, context);
  for (Function &function : *program)
    if (function.getCallingConv() == CallingConv::SPIR_KERNEL && function.hasExternalLinkage() && !function.empty())
      names.push_back(function.getName().str());
  return names;
}

} // namespace

weft::KernelCode generateForCuda(const weft::GenerateRequest &request, CodeFormat format, LLVMContext &context) {
  std::unique_ptr<TargetMachine> machine = createNvptxMachine(std::get<weft::CudaTarget>(request.target));
  Module all("kernels", context);
  adoptForNvptx(all, *machine);
  weft::KernelCode code;
  for (const std::string &name : chosenKernels(request, context)) {
    std::unique_ptr<Module> module = extractKernel(request.bitcode, name, context);
    StripDebugInfo(*module);
    lower(*module, name, request, *machine, code);
    if (Linker::linkModules(all, std::move(module))) throw InternalError("cannot put the kernels together");
  }
  if (usesWarpgroups(all)) machine = createNvptxMachine(std::get<weft::CudaTarget>(request.target), true);
  code.image = emitCode(all, *machine, format == CodeFormat::Ir ? format : CodeFormat::Assembly);
  return code;
}

} // namespace weftc
