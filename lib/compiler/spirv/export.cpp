#include "compiler/spirv/export.h"

#include "binary/language.h"
#include "compiler/common/builtin_library.h"
#include "compiler/common/compile_error.h"
#include "compiler/common/conversions.h"
#include "compiler/common/emit_code.h"
#include "compiler/common/inline_calls.h"
#include "compiler/common/integer_division.h"
#include "compiler/common/ir.h"
#include "compiler/common/memory_file.h"
#include "compiler/common/memory_scopes.h"
#include "compiler/common/optimizer.h"
#include "compiler/common/split_aggregates.h"
#include "compiler/frontend/blocks.h"
#include "compiler/frontend/executable.h"
#include "compiler/spirv/builtin_calls.h"
#include "compiler/spirv/module.h"
#include "compiler/spirv/repair/operations.h"
#include "compiler/spirv/synchronization.h"
#include "compiler/spirv/words.h"
#include "compiler/spirv/workarounds.h"

#include <llvm/IR/DiagnosticHandler.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>

#include <llvm/IR/DebugInfo.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;

namespace weftc {
namespace {

std::unique_ptr<TargetMachine> createMachine(uint32_t minorVersion) {
  LLVMInitializeSPIRVTargetInfo();
  LLVMInitializeSPIRVTarget();
  LLVMInitializeSPIRVTargetMC();
  LLVMInitializeSPIRVAsmPrinter();
  // A module declares only those that it needs. The back end has no other way to be told.
  cl::getRegisteredOptions()["spirv-ext"]->addOccurrence(
      0, "spirv-ext",
      "+SPV_EXT_shader_atomic_float_add,+SPV_EXT_shader_atomic_float_min_max,+SPV_KHR_bit_instructions,"
      "+SPV_KHR_shader_clock,"
      "+SPV_KHR_subgroup_rotate,+SPV_INTEL_subgroups");
  Triple triple("spirv64v1." + std::to_string(minorVersion) + "-unknown-unknown");
  std::string error;
  const Target *found = TargetRegistry::lookupTarget(triple, error);
  if (!found) throw InternalError(error);
  return std::unique_ptr<TargetMachine>(
      found->createTargetMachine(triple, "", "", {}, std::nullopt, std::nullopt, CodeGenOptLevel::None));
}

/// What the built-ins from lib/kernel ask of a target goes back to the other driver's built-ins.
void lowerPrimitives(Function &function) {
  for (auto [primitive, builtin] :
       {std::pair{"__weft_local_linear_id", "_Z19get_local_linear_idv"}, {"__weft_local_size", "_Z14get_local_sizej"}})
    lowerCalls(function, primitive, [&](IRBuilder<> &builder, CallInst &call) {
      return callBuiltin(builder, builtin, call.getType(), SmallVector<Value *>(call.args()));
    });
}

/// The back end keeps numbers from one module to the next in a static variable, and ends the process where it is stuck.
weft::Bytes emitInChild(Module &module, TargetMachine &machine, CodeFormat format) {
  MemoryFile output, errors;
  pid_t child = fork();
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(errors.descriptor(), STDERR_FILENO);
    module.getContext().setDiagnosticHandler(std::make_unique<DiagnosticHandler>());
    // NOLINTNEXTLINE(bugprone-exception-escape): an exception must end the child, not unwind into the parent's code.
    [&]() noexcept { raw_fd_ostream(output.descriptor(), false) << emitCode(module, machine, format); }();
    _exit(EXIT_SUCCESS);
  }
  int status = -1;
  if (child > 0) waitpid(child, &status, 0);
  if (status != 0)
    throw CompileError("LLVM cannot write this program as SPIR-V: " +
                       StringRef(errors.contents()).trim().split('\n').first);
  return output.contents();
}

} // namespace

weft::Bytes exportSpirv(Module &module, uint32_t minorVersion, CodeFormat format) {
  if (any_of(module, isBlockKernel)) throw CompileError("LLVM cannot write the kernel of a block as SPIR-V");
  StripDebugInfo(module);
  SetVector<Function *> exported;
  for (Function &function : module)
    if (function.hasExternalLinkage() && !function.isDeclaration() &&
        !function.getName().starts_with("__clang_ocl_kern_imp_"))
      exported.insert(&function);
  checkCalls(module, {pointer_iterator(module.begin()), pointer_iterator(module.end())});
  linkBuiltins(module, isMistranslated);
  applyMemoryScopes(module);
  return writeSpirv(module, exported.getArrayRef(), minorVersion, format);
}

weft::Bytes writeSpirv(Module &module, ArrayRef<Function *> exported, uint32_t minorVersion, CodeFormat format) {
  for (Function &function : module) {
    defineDivisionByZero(function);
    defineConversions(function);
  }
  Optimizer optimizer;
  for (Function *function : exported) {
    inlineAsWritten(*function);
    lowerPrimitives(*function);
    optimizer.run(*function, "mem2reg,sccp,instsimplify,simplifycfg");
    lowerSynchronizationToSpirv(*function);
    // The back end crashes on nested structures in registers.
    splitAggregateAccesses(*function);
    forwardAggregateMembers(*function);
    optimizer.run(*function, "adce,instsimplify");
    adaptToBackEnd(*function, optimizer);
  }
  for (Function &function : module)
    if (!is_contained(exported, &function)) function.deleteBody();
  for (Function &function : make_early_inc_range(module))
    if (function.isDeclaration() && function.use_empty()) function.eraseFromParent();
  checkInitializers(module);

  std::unique_ptr<TargetMachine> machine = createMachine(minorVersion);
  module.setTargetTriple(machine->getTargetTriple());
  module.setDataLayout(machine->createDataLayout());
  weft::Bytes code = emitInChild(module, *machine, format);
  if (format != CodeFormat::SharedObject) return code;
  SpirvModule written(code);
  written.checkNeeds(weft::cpuLanguage());
  validateSpirv(replaceClockReads(written.words()));
  return code;
}

} // namespace weftc
