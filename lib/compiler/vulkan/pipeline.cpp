// The order of the passes for Vulkan. doc/vulkan.md has the overview.
#include "compiler/vulkan/pipeline.h"

#include "binary/vulkan_abi.h"
#include "compiler/common/bitcode.h"
#include "compiler/common/builtin_library.h"
#include "compiler/common/conversions.h"
#include "compiler/common/inline_calls.h"
#include "compiler/common/inline_ptx.h"
#include "compiler/common/integer_division.h"
#include "compiler/common/ir.h"
#include "compiler/common/kernel_layout.h"
#include "compiler/common/math_options.h"
#include "compiler/common/memory_intrinsics.h"
#include "compiler/common/memory_scopes.h"
#include "compiler/common/optimizer.h"
#include "compiler/common/split_aggregates.h"
#include "compiler/common/votes_in_loops.h"
#include "compiler/simd/split_vectors.h"
#include "compiler/spirv/words.h"
#include "compiler/vulkan/accesses.h"
#include "compiler/vulkan/addresses.h"
#include "compiler/vulkan/control_flow.h"
#include "compiler/vulkan/denormals.h"
#include "compiler/vulkan/entry.h"
#include "compiler/vulkan/floats.h"
#include "compiler/vulkan/groups.h"
#include "compiler/vulkan/integer_widths.h"
#include "compiler/vulkan/intrinsics.h"
#include "compiler/vulkan/writer.h"

using namespace llvm;

namespace weftc {
namespace {

/// The GPU's own compiler follows, so this does only what needs pointers or makes the shader smaller. Unrolling lets
/// SROA put small arrays in registers.
constexpr const char *simplifyShader =
    "sroa,resolve-generic-pointers,early-cse,instcombine<no-verify-fixpoint>,simplifycfg,"
    "loop-mssa(loop-rotate,licm),loop-unroll<O2;no-partial;no-runtime;no-peeling;no-upperbound>,"
    "instsimplify,simplifycfg,loop-unroll<O2;no-partial;no-runtime;no-peeling;no-upperbound>,"
    "sroa,resolve-generic-pointers,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg";

constexpr const char *tidyShader = "instsimplify,early-cse,instcombine<no-verify-fixpoint>,simplifycfg,adce";

/// Leaves no vector, structure or array in a register.
void scalarize(Function &entry, Optimizer &optimizer) {
  expandMemoryIntrinsics(entry);
  splitAggregateAccesses(entry);
  forwardAggregateMembers(entry);
  splitVectors(entry, optimizer);
  splitVectorAccesses(entry);
  splitVectors(entry, optimizer);
}

} // namespace

weft::KernelCode generateForVulkan(const weft::GenerateRequest &request, CodeFormat format, LLVMContext &context) {
  weft::VulkanTarget target = std::get<weft::VulkanTarget>(request.target);
  const std::unique_ptr<Module> module = extractKernel(request.bitcode, request.kernel, context);
  Function &kernel = *module->getFunction(request.kernel);
  refuseInlinePtx(*module);
  const uint32_t subGroupSize = target.subGroupSize(requiredSubGroupSize(kernel));
  const bool mayFlush = mayFlushDenormals(*module);
  const bool guardsDoubles = !mayFlush && !(target.keepsDenormals & 64);
  if (mayFlush) target.keepsDenormals &= ~32U;
  Optimizer optimizer;
  weft::KernelCode code;

  keepVotesInLoops(*module);
  if (guardsDoubles) splitDoubleMultiplyAdds(*module);
  if (!(target.keepsDenormals & 32)) flushFloatArguments(*module);
  linkVulkanBuiltins(*module);
  applyMemoryScopes(*module);
  for (Function &function : module->getFunctionDefs()) {
    defineDivisionByZero(function);
    defineConversions(function);
  }
  inlineCalls(kernel, optimizer);
  Function &entry = createVulkanEntry(kernel, request.specialization, subGroupSize, code);
  allowFlushing(entry);
  optimizer.run(entry, simplifyShader);
  scalarize(entry, optimizer);
  // After the optimiser, which has folded some of these operations.
  if (guardsDoubles) keepDenormalDoubles(entry);
  emulateFloatOperations(entry, optimizer);

  // From here on there are no pointers.
  const MemorySizes memory =
      lowerAccesses(entry, placeObjects(entry, code.shader, target.maxPrivateBytes), code.shader);
  optimizer.run(entry, tidyShader);

  // InstCombine makes some of what these take apart, so it does not run again.
  splitVectors(entry, optimizer);
  guardDivisions(entry);
  expandIntrinsics(entry);
  forwardAggregateMembers(entry);
  lowerGroupPrimitives(entry, subGroupSize);
  optimizer.run(entry, "lower-switch,instsimplify,adce");
  legalizeIntegerWidths(entry);
  optimizer.run(entry, "instsimplify,early-cse,adce");
  const Merges merges = structureControlFlow(entry, optimizer);
  verify(entry, "lowering");

  if (format == CodeFormat::Ir) {
    raw_string_ostream(code.image) << entry;
    return code;
  }
  const std::vector<uint32_t> words = optimizeShader(writeShader(entry, merges, memory, target));
  validateShader(words);
  code.image = format == CodeFormat::Assembly ? disassembleSpirv(words) : bytesOf(words).str();
  return code;
}

} // namespace weftc
