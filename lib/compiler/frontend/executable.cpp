#include "compiler/frontend/executable.h"

#include "compiler/common/bitcode.h"
#include "compiler/common/builtin_library.h"
#include "compiler/common/compile_error.h"
#include "compiler/common/ir.h"
#include "compiler/common/program_variables.h"
#include "compiler/frontend/blocks.h"
#include "compiler/frontend/kernel_info.h"

#include <llvm/ADT/SCCIterator.h>
#include <llvm/Analysis/CallGraph.h>
#include <llvm/Demangle/Demangle.h>

using namespace llvm;

namespace weftc {
namespace {

/// Clang gives each kernel a twin that holds its body, and calls go to the twin.
std::string sourceName(const GlobalValue &value) {
  StringRef name = value.getName();
  name.consume_front("__clang_ocl_kern_imp_");
  return demangle(name);
}

void checkDefined(const SetVector<GlobalObject *> &needed) {
  for (GlobalObject *object : needed) {
    if (!object->isDeclaration() || object->getName().starts_with("llvm.") || isBuiltin(object->getName())) continue;
    throw CompileError(Twine("undefined ") + (isa<Function>(object) ? "function '" : "variable '") +
                       sourceName(*object) + "'");
  }
}

/// Of instructions once all calls are inlined. It saturates.
uint64_t inlinedSize(const Function &function, DenseMap<const Function *, uint64_t> &known) {
  if (auto found = known.find(&function); found != known.end()) return found->second;
  uint64_t size = function.getInstructionCount();
  for (const Instruction &instruction : instructions(function))
    if (const auto *call = dyn_cast<CallInst>(&instruction))
      size = SaturatingAdd(size, inlinedSize(*call->getCalledFunction(), known));
  return known[&function] = size;
}

/// A few lines of nested calls can stand for more code than any memory holds.
void checkSizes(ArrayRef<Function *> kernels) {
  constexpr uint64_t limit = 100'000'000;
  DenseMap<const Function *, uint64_t> known;
  for (const Function *kernel : kernels)
    if (inlinedSize(*kernel, known) > limit)
      throw CompileError("kernel '" + kernel->getName() + "' has more than " + Twine(limit) +
                         " instructions once its calls are inlined");
}

} // namespace

void checkCalls(Module &module, const SetVector<GlobalObject *> &needed) {
  CallGraph graph(module);
  for (auto cycle = scc_begin(&graph); !cycle.isAtEnd(); ++cycle) {
    Function *function = cycle->front()->getFunction();
    if (!needed.contains(function)) continue;
    if (cycle.hasCycle())
      throw CompileError("'" + sourceName(*function) + "' is recursive, which OpenCL C does not allow");
    for (CallInst *call : instructionsOf<CallInst>(*function)) {
      if (call->getCalledFunction()) continue;
      if (auto *callee = dyn_cast<Function>(call->getCalledOperand()))
        throw CompileError("the call to '" + sourceName(*callee) + "' does not match its definition");
      throw CompileError("'" + sourceName(*function) + "' has inline assembly or an indirect call");
    }
  }
}

weft::Module finishExecutable(Module &module) {
  SmallVector<Function *> kernels;
  for (Function &function : module.getFunctionDefs())
    if (function.getCallingConv() == CallingConv::SPIR_KERNEL && !function.hasLocalLinkage() &&
        !isBlockKernel(function))
      kernels.push_back(&function);
  addBlockKernels(module, kernels);
  SetVector<GlobalObject *> needed;
  for (Function &function : module.getFunctionDefs())
    if (function.getCallingConv() == CallingConv::SPIR_KERNEL) needed.insert_range(reachableFrom(function));
  for (GlobalVariable *variable : variablesIn(module, GlobalSpace)) needed.insert_range(reachableFrom(*variable));
  checkDefined(needed);
  checkCalls(module, needed);
  checkSizes(kernels);

  weft::Module executable{.kind = weft::ModuleKind::Executable, .globalBytes = layOutProgramVariables(module)};
  for (Function *kernel : kernels) executable.kernels.push_back(describeKernel(*kernel));
  executable.bitcode = writeBitcode(module);
  return executable;
}

} // namespace weftc
