#include "compiler/cuda/target.h"

#include "compiler/common/compile_error.h"
#include "compiler/common/ir.h"

#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/Module.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>

using namespace llvm;

namespace weftc {
namespace {

/// The vector overloads call these. rsqrt.approx is within the 2 ULP of `rsqrt`, and keeps denormals.
constexpr std::pair<StringRef, Intrinsic::ID> nativeFunctions[] = {
    {"_Z5rsqrtf", Intrinsic::nvvm_rsqrt_approx_f},     {"_Z11native_sqrtf", Intrinsic::nvvm_sqrt_approx_f},
    {"_Z11native_exp2f", Intrinsic::nvvm_ex2_approx},  {"_Z11native_log2f", Intrinsic::nvvm_lg2_approx_f},
    {"_Z10native_sinf", Intrinsic::nvvm_sin_approx_f}, {"_Z10native_cosf", Intrinsic::nvvm_cos_approx_f},
    {"_Z13native_divideff", Intrinsic::nvvm_div_full}};

void replaceBody(Function &function, Intrinsic::ID instruction) {
  function.deleteBody();
  IRBuilder<> builder(BasicBlock::Create(function.getContext(), "", &function));
  SmallVector<Value *> arguments(make_pointer_range(function.args()));
  builder.CreateRet(builder.CreateIntrinsic(function.getReturnType(), instruction, arguments));
}

} // namespace

std::unique_ptr<TargetMachine> createNvptxMachine(const weft::CudaTarget &target) {
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  LLVMInitializeNVPTXAsmPrinter();
  Triple triple("nvptx64-nvidia-cuda");
  std::string error;
  const Target *found = TargetRegistry::lookupTarget(triple, error);
  if (!found) throw InternalError(error);
  TargetOptions options;
  // Only what the source allows is fused. All else gets an explicit rounding, which keeps ptxas from fusing it.
  options.AllowFPOpFusion = FPOpFusion::Standard;
  return std::unique_ptr<TargetMachine>(found->createTargetMachine(
      triple, "sm_" + std::to_string(target.architecture), "+ptx" + std::to_string(target.ptxVersion), options,
      std::nullopt, std::nullopt, CodeGenOptLevel::Aggressive));
}

void adoptForNvptx(Module &module, const TargetMachine &machine) {
  module.setTargetTriple(machine.getTargetTriple());
  module.setDataLayout(machine.createDataLayout());
  for (auto [name, instruction] : nativeFunctions)
    if (Function *function = module.getFunction(name)) replaceBody(*function, instruction);
  for (Function &function : module) {
    function.setComdat(nullptr);
    lowerCalls(function, "__weft_has_fma", [](IRBuilder<> &builder, CallInst &) { return builder.getTrue(); });
    lowerCalls(function, "__weft_has_rsqrt_estimate",
               [](IRBuilder<> &builder, CallInst &) { return builder.getFalse(); });
  }
}

} // namespace weftc
