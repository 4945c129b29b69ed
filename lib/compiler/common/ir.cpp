#include "compiler/common/ir.h"

#include "compiler/common/compile_error.h"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/IR/Verifier.h>

using namespace llvm;

namespace weftc {

SmallVector<CallInst *> callsTo(Function &caller, StringRef callee) {
  Function *function = caller.getParent()->getFunction(callee);
  if (!function) return {};
  SmallVector<CallInst *> calls = instructionsOf<CallInst>(caller);
  erase_if(calls, [&](CallInst *call) { return call->getCalledOperand() != function; });
  return calls;
}

void lowerCalls(Function &caller, StringRef callee, function_ref<Value *(IRBuilder<> &, CallInst &)> lower) {
  for (CallInst *call : callsTo(caller, callee)) {
    IRBuilder<> builder(call);
    replaceAndErase(*call, lower(builder, *call));
  }
}

void replaceAndErase(Instruction &instruction, Value *replacement) {
  if (!instruction.use_empty()) instruction.replaceAllUsesWith(replacement);
  instruction.eraseFromParent();
}

void createPrefetch(IRBuilderBase &builder, Value *address) {
  builder.CreateIntrinsic(builder.getVoidTy(), Intrinsic::prefetch,
                          {address, builder.getInt32(0), builder.getInt32(3), builder.getInt32(1)});
}

Instruction &newEntryBlock(Function &function) {
  BasicBlock *first = &function.front();
  return *BranchInst::Create(first, BasicBlock::Create(function.getContext(), "", &function, first));
}

SetVector<GlobalObject *> reachableFrom(GlobalObject &root) {
  SetVector<GlobalObject *> found;
  SetVector<Constant *> constants;
  auto addOperands = [&](User &user) {
    for (Value *operand : user.operands())
      if (isa_and_nonnull<Constant>(operand) && !isa<ConstantData>(operand)) constants.insert(cast<Constant>(operand));
  };
  constants.insert(&root);
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows.
  for (size_t next = 0; next < constants.size(); next++) {
    Constant *constant = constants[next];
    if (auto *object = dyn_cast<GlobalObject>(constant)) found.insert(object);
    addOperands(*constant);
    if (auto *function = dyn_cast<Function>(constant)) for_each(instructions(*function), addOperands);
  }
  return found;
}

SetVector<Value *> sourcesOf(Value *value, function_ref<bool(const Value *)> isOpen) {
  SetVector<Value *> sources;
  sources.insert(value);
  for (size_t next = 0; next < sources.size(); next++)
    if (isOpen(sources[next])) sources.insert_range(cast<Instruction>(sources[next])->operand_values());
  return sources;
}

SmallVector<GlobalVariable *> variablesIn(Module &module, AddressSpace space) {
  SmallVector<GlobalVariable *> found;
  for (GlobalVariable &variable : module.globals())
    if (variable.getAddressSpace() == space && !variable.getName().starts_with("llvm.")) found.push_back(&variable);
  return found;
}

void replaceVariable(GlobalVariable &variable, Value *address, Function &function) {
  convertUsersOfConstantsToInstructions({&variable}, &function);
  variable.replaceUsesWithIf(address, [&](Use &use) {
    auto *user = dyn_cast<Instruction>(use.getUser());
    return user && user->getFunction() == &function;
  });
}

void moveToLocalMemory(Instruction &pointer) {
  pointer.mutateType(PointerType::get(pointer.getContext(), LocalSpace));
  for (User *user : pointer.users()) {
    if (auto *element = dyn_cast<GetElementPtrInst>(user))
      moveToLocalMemory(*element);
    else if (!isa<LoadInst, StoreInst>(user))
      throw InternalError("the pointer of a work-group function escapes");
  }
}

void removeAnnotations(Module &module) {
  if (GlobalVariable *notes = module.getNamedGlobal("llvm.global.annotations")) notes->eraseFromParent();
  for (Function &function : module)
    for (IntrinsicInst *call : instructionsOf<IntrinsicInst>(function))
      if (call->getIntrinsicID() == Intrinsic::var_annotation)
        call->eraseFromParent();
      else if (is_contained({Intrinsic::annotation, Intrinsic::ptr_annotation}, call->getIntrinsicID()))
        replaceAndErase(*call, call->getArgOperand(0));
}

void verify(const Function &function, StringRef stage) {
  std::string problems;
  raw_string_ostream stream(problems);
  if (verifyFunction(function, &stream)) throw InternalError("invalid IR after " + stage + ": " + problems);
}

} // namespace weftc
