#include "compiler/common/emit_code.h"

#include "compiler/common/compile_error.h"

#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/Target/TargetMachine.h>

using namespace llvm;

namespace weftc {

weft::Bytes emitCode(Module &module, TargetMachine &machine, CodeFormat format) {
  SmallString<0> output;
  raw_svector_ostream stream(output);
  if (format == CodeFormat::Ir) {
    stream << module;
  } else {
    legacy::PassManager passes;
    if (machine.addPassesToEmitFile(passes, stream, nullptr,
                                    format == CodeFormat::Assembly ? CodeGenFileType::AssemblyFile
                                                                   : CodeGenFileType::ObjectFile))
      throw InternalError("the target cannot emit code");
    passes.run(module);
  }
  return output.str().str();
}

} // namespace weftc
