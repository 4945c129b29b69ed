#include "compiler/common/assembler_options.h"

using namespace llvm;

namespace weftc {
namespace {

constexpr StringRef maxRegistersAttribute = "weft.nv.maxrregcount", levelAttribute = "weft.nv.opt-level",
                    verboseAttribute = "weft.nv.verbose";

} // namespace

void recordAssemblerOptions(Module &module, const weft::AssemblerOptions &options) {
  for (Function &function : module.getFunctionDefs()) {
    if (function.getCallingConv() != CallingConv::SPIR_KERNEL) continue;
    function.addFnAttr(maxRegistersAttribute, std::to_string(options.maxRegisters));
    function.addFnAttr(levelAttribute, std::to_string(options.optimizationLevel));
    if (options.isVerbose) function.addFnAttr(verboseAttribute);
  }
}

weft::AssemblerOptions assemblerOptionsOf(const Function &kernel) {
  weft::AssemblerOptions options;
  options.maxRegisters = kernel.getFnAttributeAsParsedInteger(maxRegistersAttribute, options.maxRegisters);
  options.optimizationLevel = kernel.getFnAttributeAsParsedInteger(levelAttribute, options.optimizationLevel);
  options.isVerbose = kernel.hasFnAttribute(verboseAttribute);
  return options;
}

} // namespace weftc
