#include "compiler/common/program_variables.h"

#include "binary/module.h"
#include "compiler/common/ir.h"

#include <llvm/IR/Module.h>

using namespace llvm;

namespace weftc {
namespace {

/// Part of the stored IR, like the initializer's name.
constexpr const char *offsetAttribute = "weft.offset";

/// The `global` variables, with the constants that they point to and the constants that point to any of these.
SetVector<GlobalVariable *> blockMembers(Module &module) {
  SetVector<GlobalVariable *> members;
  for (GlobalVariable *variable : variablesIn(module, GlobalSpace))
    for (GlobalObject *object : reachableFrom(*variable))
      if (auto *member = dyn_cast<GlobalVariable>(object)) members.insert(member);
  auto isMember = [&](GlobalObject *object) { return members.contains(dyn_cast<GlobalVariable>(object)); };
  for (GlobalVariable *constant : variablesIn(module, ConstantSpace))
    if (any_of(reachableFrom(*constant), isMember)) members.insert(constant);
  return members;
}

void initialize(IRBuilder<> &builder, Value *address, Constant *value) {
  Module &module = *builder.GetInsertBlock()->getModule();
  Type *type = value->getType();
  uint64_t size = module.getDataLayout().getTypeAllocSize(type);
  if (value->isNullValue() || isa<UndefValue>(value)) {
    builder.CreateMemSet(address, builder.getInt8(0), size, Align(1));
  } else if (!type->isAggregateType()) {
    builder.CreateAlignedStore(value, address, Align(1));
  } else if (value->needsRelocation()) {
    for (unsigned index = 0; Constant *element = value->getAggregateElement(index); index++)
      initialize(builder, builder.CreateConstInBoundsGEP2_32(type, address, 0, index), element);
  } else {
    auto *image = new GlobalVariable(module, type, true, GlobalValue::PrivateLinkage, value, "initial", nullptr,
                                     GlobalValue::NotThreadLocal, ConstantSpace);
    builder.CreateMemCpy(address, Align(1), image, Align(1), size);
  }
}

/// The constructors of program-scope objects in C++ for OpenCL.
void callConstructors(IRBuilder<> &builder, Module &module) {
  GlobalVariable *list = module.getNamedGlobal("llvm.global_ctors");
  if (!list) return;
  for (Value *entry : list->getInitializer()->operands()) {
    auto *constructor = cast<Function>(cast<Constant>(entry)->getAggregateElement(1)->stripPointerCasts());
    constructor->setCallingConv(CallingConv::SPIR_FUNC);
    builder.CreateCall(constructor)->setCallingConv(CallingConv::SPIR_FUNC);
  }
  list->eraseFromParent();
}

} // namespace

uint64_t layOutProgramVariables(Module &module) {
  SetVector<GlobalVariable *> members = blockMembers(module);
  if (members.empty()) return 0;

  LLVMContext &context = module.getContext();
  Function *initializer = Function::Create(FunctionType::get(Type::getVoidTy(context), false),
                                           GlobalValue::ExternalLinkage, weft::initializerKernel, module);
  initializer->setCallingConv(CallingConv::SPIR_KERNEL);
  IRBuilder<> builder(BasicBlock::Create(context, "", initializer));
  uint64_t size = 0;
  for (GlobalVariable *variable : members) {
    size = alignTo(size, module.getDataLayout().getPreferredAlign(variable));
    variable->addAttribute(offsetAttribute, std::to_string(size));
    size += std::max<uint64_t>(module.getDataLayout().getTypeAllocSize(variable->getValueType()), 1);
    initialize(builder, variable, variable->getInitializer());
    variable->setInitializer(nullptr);
    variable->setConstant(false);
    variable->setComdat(nullptr);
    variable->setLinkage(GlobalValue::ExternalLinkage);
  }
  callConstructors(builder, module);
  builder.CreateRetVoid();
  return size;
}

std::optional<uint64_t> programVariableOffset(const GlobalVariable &variable) {
  if (!variable.hasAttribute(offsetAttribute)) return std::nullopt;
  return std::stoull(variable.getAttribute(offsetAttribute).getValueAsString().str());
}

void placeProgramVariables(Function &entry, function_ref<Value *(IRBuilderBase &, Type *)> block) {
  IRBuilder<> builder(entry.getContext());
  for (GlobalVariable &variable : make_early_inc_range(entry.getParent()->globals())) {
    std::optional<uint64_t> offset = programVariableOffset(variable);
    if (!offset) continue;
    builder.SetInsertPoint(entry.front().getFirstNonPHIOrDbgOrAlloca());
    Value *start = block(builder, variable.getType());
    replaceVariable(variable, builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(), start, *offset), entry);
    variable.replaceAllUsesWith(PoisonValue::get(variable.getType()));
    variable.eraseFromParent();
  }
}

} // namespace weftc
