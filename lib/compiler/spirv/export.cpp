// Most of this file steers LLVM's back end around what it gets wrong.
#include "compiler/spirv/export.h"

#include "binary/spirv_environment.h"
#include "compiler/common/builtin_library.h"
#include "compiler/common/compile_error.h"
#include "compiler/common/emit_code.h"
#include "compiler/common/ir.h"
#include "compiler/common/optimizer.h"
#include "compiler/frontend/executable.h"
#include "compiler/spirv/builtin_calls.h"
#include "compiler/spirv/module.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/Regex.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

namespace weftc {
namespace {

std::unique_ptr<TargetMachine> createMachine() {
  LLVMInitializeSPIRVTargetInfo();
  LLVMInitializeSPIRVTarget();
  LLVMInitializeSPIRVTargetMC();
  LLVMInitializeSPIRVAsmPrinter();
  // A module declares only those that it needs. The back end has no other way to be told.
  cl::getRegisteredOptions()["spirv-ext"]->addOccurrence(
      0, "spirv-ext",
      "+SPV_EXT_shader_atomic_float_add,+SPV_EXT_shader_atomic_float_min_max,+SPV_KHR_bit_instructions,"
      "+SPV_KHR_subgroup_rotate");
  Triple triple("spirv64v1." + std::to_string(weft::spirv::latestMinorVersion) + "-unknown-unknown");
  std::string error;
  const Target *found = TargetRegistry::lookupTarget(triple, error);
  if (!found) throw InternalError(error);
  return std::unique_ptr<TargetMachine>(
      found->createTargetMachine(triple, "", "", {}, std::nullopt, std::nullopt, CodeGenOptLevel::None));
}

/// The back end leaves some of these undefined, and gives others wrong types or scopes.
bool comesFromLibrary(StringRef name) {
  static const Regex names("^_Z[0-9]+(atom|(read_|write_)?mem_fence|get_fence|any|all|bitfield_|dot_|dotDv4_[ch])");
  return names.match(name);
}

/// Returns whether there was a call to inline.
bool inlineOnce(Function &function) {
  bool found = false;
  for (CallInst *call : instructionsOf<CallInst>(function)) {
    InlineFunctionInfo info;
    found |= call->getCalledFunction() && !call->getCalledFunction()->isDeclaration() &&
             InlineFunction(*call, info).isSuccess();
  }
  return found;
}

/// The back end takes a variable's type from a use, even if that is of its first element alone.
void pinType(GlobalVariable &variable, Function &function) {
  if (!reachableFrom(function).contains(&variable)) return;
  Value *zero = ConstantInt::get(Type::getInt64Ty(function.getContext()), 0);
  auto *whole = GetElementPtrInst::CreateInBounds(variable.getValueType(), PoisonValue::get(variable.getType()), {zero},
                                                  "", function.front().getFirstNonPHIOrDbgOrAlloca());
  replaceVariable(variable, whole, function);
  whole->setOperand(0, &variable);
}

void prepare(Function &function, Optimizer &optimizer) {
  while (inlineOnce(function)) continue;
  optimizer.run(function, "mem2reg,instsimplify,simplifycfg,dce");
  SyncScope::ID device = function.getContext().getOrInsertSyncScopeID("device");
  for (Instruction *instruction : instructionsOf<Instruction>(function)) {
    if (instruction->isAtomic()) setAtomicSyncScopeID(instruction, device);
    auto *intrinsic = dyn_cast<IntrinsicInst>(instruction);
    if (!intrinsic) continue;
    IRBuilder<> builder(intrinsic);
    // It would become `fma`, which some devices emulate.
    if (intrinsic->getIntrinsicID() == Intrinsic::fmuladd)
      replaceAndErase(*intrinsic, callRealBuiltin(builder, "mad", SmallVector<Value *>(intrinsic->args())));
    else if (intrinsic->isLifetimeStartOrEnd() || isa<NoAliasScopeDeclInst>(intrinsic))
      intrinsic->eraseFromParent();
  }
  for (GlobalVariable &variable : function.getParent()->globals())
    if (variable.getAddressSpace() != ConstantSpace || !isa_and_present<ConstantDataArray>(variable.getInitializer()))
      pinType(variable, function);
}

} // namespace

weft::Bytes exportSpirv(Module &module, CodeFormat format) {
  SetVector<Function *> exported;
  for (Function &function : module)
    if (function.hasExternalLinkage() && !function.isDeclaration() &&
        !function.getName().starts_with("__clang_ocl_kern_imp_"))
      exported.insert(&function);
  checkCalls(module, {pointer_iterator(module.begin()), pointer_iterator(module.end())});
  linkBuiltins(module, comesFromLibrary);
  Optimizer optimizer;
  for (Function *function : exported) prepare(*function, optimizer);
  for (Function &function : module)
    if (!exported.contains(&function)) function.deleteBody();
  for (Function &function : make_early_inc_range(module))
    if (function.isDeclaration() && function.use_empty()) function.eraseFromParent();

  std::unique_ptr<TargetMachine> machine = createMachine();
  module.setTargetTriple(machine->getTargetTriple());
  module.setDataLayout(machine->createDataLayout());
  weft::Bytes code = emitCode(module, *machine, format);
  if (format == CodeFormat::SharedObject) SpirvModule(code).check();
  return code;
}

} // namespace weftc
