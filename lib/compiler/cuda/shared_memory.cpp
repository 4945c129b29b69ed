#include "compiler/cuda/shared_memory.h"

#include "binary/cuda_abi.h"
#include "compiler/common/compile_error.h"
#include "compiler/common/ir.h"
#include "compiler/common/kernel_layout.h"

#include <llvm/IR/Module.h>

using namespace llvm;

namespace weftc {
namespace {

constexpr StringRef argumentsName = "weft$arguments", exchangeName = "weft$exchange", arrayName = "weft$shared";

GlobalVariable &declareShared(Module &module, StringRef name, uint64_t bytes) {
  if (GlobalVariable *known = module.getNamedGlobal(name)) return *known;
  auto *variable =
      new GlobalVariable(module, ArrayType::get(Type::getInt8Ty(module.getContext()), bytes), false,
                         GlobalValue::ExternalLinkage, nullptr, name, nullptr, GlobalValue::NotThreadLocal, LocalSpace);
  variable->setAlignment(Align(weft::abi::alignment));
  return *variable;
}

/// Shared memory may start at address zero, which a kernel could take for a null pointer.
bool seesLocalAddresses(Function &entry) {
  auto isLocal = [](Value *value) { return value->getType() == PointerType::get(value->getContext(), LocalSpace); };
  return any_of(instructions(entry), [&](Instruction &instruction) {
    return isa<ICmpInst, PtrToIntInst>(instruction) && any_of(instruction.operand_values(), isLocal);
  });
}

} // namespace

Value *localArgument(IRBuilderBase &builder, Value *offset) {
  return builder.CreatePtrAdd(&declareShared(*builder.GetInsertBlock()->getModule(), argumentsName, 0), offset);
}

void prepareSharedMemory(Function &entry, const weft::Specialization &specialization) {
  Module &module = *entry.getParent();
  const auto &[x, y, z] = specialization.localSize;
  uint64_t exchangeBytes = (x ? x * y * z : weft::abi::maxBlockSize) * sizeof(uint64_t);
  for (CallInst *call : callsTo(entry, "__weft_group_exchange")) {
    moveToLocalMemory(*call);
    replaceAndErase(*call, &declareShared(module, exchangeName, exchangeBytes));
  }
  for (GlobalVariable *variable : variablesIn(module, LocalSpace)) {
    variable->setInitializer(nullptr);
    variable->setLinkage(GlobalValue::ExternalLinkage);
  }
}

uint64_t placeSharedMemory(Function &entry) {
  Module &module = *entry.getParent();
  SmallVector<GlobalVariable *> variables = variablesIn(module, LocalSpace);
  if (variables.empty()) return 0;
  uint64_t exchangeStart = seesLocalAddresses(entry) ? weft::abi::alignment : 0, reserved = exchangeStart;
  if (GlobalVariable *exchange = module.getNamedGlobal(exchangeName)) reserved += localFootprint(*exchange);

  GlobalVariable &array = declareShared(module, arrayName, 0);
  IRBuilder<> folder(module.getContext());
  uint64_t end = reserved;
  for (GlobalVariable *variable : variables) {
    uint64_t offset = variable->getName() == exchangeName    ? exchangeStart
                      : variable->getName() == argumentsName ? reserved
                                                             : std::exchange(end, end + localFootprint(*variable));
    variable->replaceAllUsesWith(folder.CreateConstGEP1_64(folder.getInt8Ty(), &array, offset));
    variable->eraseFromParent();
  }
  return reserved;
}

} // namespace weftc
