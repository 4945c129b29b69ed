#include "compiler/common/compile_error.h"
#include "compiler/common/integer_division.h"
#include "compiler/common/ir.h"
#include "compiler/common/memory_intrinsics.h"
#include "compiler/common/optimizer.h"
#include "compiler/compiler.h"
#include "compiler/cpu/regions/barrier_regions.h"
#include "compiler/cpu/regions/private_arrays.h"
#include "compiler/cpu/target/cpu.h"
#include "compiler/cpu/tune/exit_values.h"
#include "compiler/cpu/tune/extremes.h"
#include "compiler/cpu/tune/masked_accesses.h"
#include "compiler/cpu/tune/promote_lanes.h"
#include "compiler/cpu/tune/streaming_stores.h"
#include "compiler/simd/assume_guards.h"
#include "compiler/simd/linearize.h"
#include "compiler/simd/merge_accesses.h"
#include "compiler/simd/normalize.h"
#include "compiler/simd/split_vectors.h"
#include "compiler/simd/strided_addresses.h"
#include "compiler/simd/wide_values.h"
#include "compiler/simd/widen.h"

#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/AsmParser/Parser.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/SourceMgr.h>

#include <map>

using namespace llvm;

namespace weftc {
namespace {

// Passes run for a fixed CPU and a small tile, so that their output is short and the same on every machine.
constexpr Tile tile{.lanes = 4, .columns = 1, .rows = 2};
const Cpu &cpu() { return Cpu::named("x86-64-v4"); }

void widenInPlace(Function &function) {
  Remarks unused;
  widen(function, tile, cpu().vectors(), cpu().machine().getTargetTransformInfo(function), unused)->takeName(&function);
  function.eraseFromParent();
}

/// Takes the scratch memory, the number of work-items and this one's index from the first three parameters.
void placeArrays(Function &function) {
  IRBuilder<> builder(&newEntryBlock(function));
  ScratchLayout layout;
  placePrivateArrays(builder, {function.getArg(0), function.getArg(1), function.getArg(2)}, layout);
}

void splitItemFunction(Function &function) {
  ScratchLayout layout;
  splitAtBarriers(function, {.specialization = {.localSize = {64, 1, 1}}, .lanes = tile.lanes}, layout);
}

} // namespace

std::string runPass(std::string_view pass, std::string_view ir) {
  Optimizer optimizer(&cpu().machine());
  const std::map<std::string_view, std::function<void(Function &)>> passes{
      {"assume-guards", [](Function &function) { assumeGuards(function, false); }},
      {"barrier-regions", splitItemFunction},
      {"emulate-masks", emulateMaskedAccesses},
      {"exit-values", rewriteExitValues},
      {"extremes", simplifyExtremes},
      {"guard-divisions", guardDivisions},
      {"linearize", linearize},
      {"masked-stores", avoidMaskedStores},
      {"memory-intrinsics", expandMemoryIntrinsics},
      {"merge-accesses", [](Function &function) { mergeAccesses(function, {{function.getArg(0), OnX}}); }},
      {"normalize", [&](Function &function) { normalizeControlFlow(function, optimizer); }},
      {"private-arrays", placeArrays},
      {"promote-lanes", [](Function &function) { promoteLanes(function, tile.lanes); }},
      {"split-vectors", [&](Function &function) { splitVectors(function, optimizer); }},
      {"streaming-stores", [](Function &function) { streamStores(function, cpu().description().streamingFence); }},
      {"strided-addresses", [](Function &function) { markStridedAddresses(function, tile.span()); }},
      {"widen", widenInPlace},
  };
  if (!passes.contains(pass))
    throw CompileError("unknown pass '" + Twine(pass) + "'; there are " + join(make_first_range(passes), ", "));

  LLVMContext context;
  SMDiagnostic problem;
  std::unique_ptr<Module> module = parseAssemblyString(std::string(ir), problem, context);
  if (!module) throw CompileError("line " + Twine(problem.getLineNo()) + ": " + problem.getMessage());
  cpu().adopt(*module);
  for (Function *function : to_vector(make_pointer_range(*module)))
    if (!function->isDeclaration()) passes.at(pass)(*function);

  std::string text;
  raw_string_ostream stream(text);
  for (Function &function : *module) {
    if (function.isDeclaration()) continue;
    verify(function, pass);
    optimizer.run(function, "instsimplify,dce");
    stream << function;
  }
  return text;
}

} // namespace weftc
