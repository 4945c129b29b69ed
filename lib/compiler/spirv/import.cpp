#include "compiler/spirv/import.h"

#include "compiler/common/assembler_options.h"
#include "compiler/common/compile_error.h"
#include "compiler/common/ir.h"
#include "compiler/common/math_options.h"
#include "compiler/frontend/options.h"
#include "compiler/spirv/builtin_calls.h"
#include "compiler/spirv/module.h"
#include "compiler/spirv/repair/repair.h"
#include "compiler/spirv/translated_calls.h"
#include "compiler/spirv/translator.h"
#include "compiler/spirv/words.h"

#include <llvm/IR/DebugInfo.h>

using namespace llvm;

namespace weftc {
namespace {

/// `name` is that of the instruction, as in SUDotAccSat, which also takes more types than OpenCL C's functions do.
Value *expandDotProduct(IRBuilder<> &builder, CallInst &call, StringRef name) {
  auto element = [&](unsigned operand, bool isSigned, uint64_t index) {
    Value *factors = call.getArgOperand(operand);
    if (!factors->getType()->isVectorTy())
      factors = builder.CreateBitCast(factors, FixedVectorType::get(builder.getInt8Ty(), 4));
    return builder.CreateIntCast(builder.CreateExtractElement(factors, index), call.getType(), isSigned);
  };
  bool isSigned = name.starts_with("S");
  Value *sum = Constant::getNullValue(call.getType());
  for (uint64_t index = 0; index < 4; ++index) {
    Value *first = element(0, isSigned, index);
    sum = builder.CreateAdd(sum, builder.CreateMul(first, element(1, name.starts_with("SDot"), index)));
  }
  if (!name.contains("AccSat")) return sum;
  return builder.CreateBinaryIntrinsic(isSigned ? Intrinsic::sadd_sat : Intrinsic::uadd_sat, sum,
                                       call.getArgOperand(2));
}

/// Null if the instruction can stay.
Value *replacementFor(Instruction &instruction) {
  IRBuilder<> builder(&instruction);
  // LLVM would call the C library.
  if (instruction.getOpcode() == Instruction::FRem)
    return callRealBuiltin(builder, "fmod", {instruction.getOperand(0), instruction.getOperand(1)});
  auto *call = dyn_cast<CallInst>(&instruction);
  if (!call) return nullptr;
  if (call->getIntrinsicID() == Intrinsic::expect) return call->getArgOperand(0);
  StringRef untranslated = call->getCalledOperand()->getName().split("__spirv_").second;
  return untranslated.contains("Dot") ? expandDotProduct(builder, *call, untranslated) : nullptr;
}

/// The targets decide what to inline, and the built-in library knows best what its functions do.
void normalize(Function &function) {
  LLVMContext &context = function.getContext();
  function.setAttributes(function.getAttributes().removeFnAttributes(context));
  function.setDoesNotThrow();
  function.setConvergent();
  for (Instruction *instruction : instructionsOf<Instruction>(function)) {
    auto *call = dyn_cast<CallInst>(instruction);
    if (call) call->setAttributes(call->getAttributes().removeFnAttributes(context));
    if (Value *replacement = replacementFor(*instruction)) replaceAndErase(*instruction, replacement);
  }
}

void describe(Function &kernel, const SpirvModule &spirv, const CompileOptions &options) {
  if (is_contained(options.clangArguments, "-cl-uniform-work-group-size"))
    kernel.addFnAttr("uniform-work-group-size", "true");
  auto count = spirv.subGroupCounts().find(kernel.getName().str());
  if (count == spirv.subGroupCounts().end()) return;
  Metadata *number = ConstantAsMetadata::get(ConstantInt::get(Type::getInt32Ty(kernel.getContext()), count->second));
  kernel.setMetadata(weft::subGroupCountAttribute, MDNode::get(kernel.getContext(), number));
}

} // namespace

std::unique_ptr<Module> importSpirv(const weft::ImportRequest &request, LLVMContext &context) {
  CompileOptions options = parseCompileOptions(request.options, request.language);
  SpirvModule spirv(request.spirv);
  for (const weft::SpecializationConstant &constant : request.constants)
    if (constant.value) spirv.specialize(constant.id, *constant.value);
  spirv.checkNeeds(request.language);
  std::vector<uint32_t> words = repairSpirv(spirv.words());
  validateSpirv(words);

  std::unique_ptr<Module> module = translateFromSpirv(words, request.translator, context);
  module->setDataLayout(module->getTargetTriple().computeDataLayout());
  StripDebugInfo(*module);
  if (NamedMDNode *modes = module->getNamedMetadata("spirv.ExecutionMode")) modes->eraseFromParent();
  removeAnnotations(*module);
  for (Function &function : *module) {
    if (!function.isIntrinsic()) normalize(function);
    if (function.getCallingConv() == CallingConv::SPIR_KERNEL) describe(function, spirv, options);
  }
  // SPIR-V exports these, while LLVM's linker would drop one that nothing has used so far.
  for (GlobalValue &value : module->global_values())
    if (value.hasLinkOnceODRLinkage()) value.setLinkage(GlobalValue::WeakODRLinkage);
  recordMathOptions(*module, options.mathOptions);
  if (options.assembler) recordAssemblerOptions(*module, *options.assembler);
  adaptBuiltinCalls(*module);
  for (Function &function : make_early_inc_range(*module))
    if (function.isDeclaration() && function.use_empty()) function.eraseFromParent();
  return module;
}

} // namespace weftc
