#include "compiler/cuda/target.h"

#include "compiler/common/compile_error.h"
#include "compiler/common/ir.h"

#include <llvm/IR/Module.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>

using namespace llvm;

namespace weftc {

std::unique_ptr<TargetMachine> createNvptxMachine(const weft::CudaTarget &target, bool isSpecific) {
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
  return std::unique_ptr<TargetMachine>(
      found->createTargetMachine(triple, "sm_" + std::to_string(target.architecture) + (isSpecific ? "a" : ""),
                                 "+ptx" + std::to_string(std::max(target.ptxVersion, isSpecific ? 80U : 0)), options,
                                 std::nullopt, std::nullopt, CodeGenOptLevel::Aggressive));
}

void adoptForNvptx(Module &module, const TargetMachine &machine) {
  module.setTargetTriple(machine.getTargetTriple());
  module.setDataLayout(machine.createDataLayout());
  for (Function &function : module) {
    function.setComdat(nullptr);
    lowerCalls(function, "__weft_has_fma", [](IRBuilder<> &builder, CallInst &) { return builder.getTrue(); });
    lowerCalls(function, "__weft_has_scale", [](IRBuilder<> &builder, CallInst &) { return builder.getFalse(); });
    lowerCalls(function, "__weft_rsqrt_estimate_bits",
               [](IRBuilder<> &builder, CallInst &) { return builder.getInt32(0); });
  }
}

} // namespace weftc
