#include "compiler/cuda/print_calls.h"

#include "compiler/common/ir.h"
#include "compiler/common/print_arguments.h"
#include "compiler/cuda/entry.h"

#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;
using weft::abi::CudaLaunch;

namespace weftc {
namespace {

void gatherStrings(Function &entry) {
  Module &module = *entry.getParent();
  std::string text;
  SmallVector<std::pair<GlobalVariable *, uint64_t>> offsets;
  for (GlobalVariable *variable : variablesIn(module, ConstantSpace)) {
    auto *type = dyn_cast<ArrayType>(variable->getValueType());
    if (!type || !type->getElementType()->isIntegerTy(8) || !variable->hasInitializer()) continue;
    uint64_t offset = alignTo(text.size(), variable->getAlign().valueOrOne());
    text.resize(offset + type->getNumElements());
    if (auto *bytes = dyn_cast<ConstantDataArray>(variable->getInitializer()))
      copy(bytes->getAsString(), text.data() + offset);
    else if (!variable->getInitializer()->isNullValue())
      continue;
    offsets.emplace_back(variable, offset);
  }
  Constant *contents = ConstantDataArray::getString(module.getContext(), text);
  auto *strings = new GlobalVariable(module, contents->getType(), true, GlobalValue::ExternalLinkage, contents,
                                     entry.getName() + weft::abi::stringsSuffix, nullptr, GlobalValue::NotThreadLocal,
                                     ConstantSpace);
  strings->setAlignment(Align(weft::abi::alignment));
  IRBuilder<> folder(module.getContext());
  for (auto [variable, offset] : offsets) {
    variable->replaceAllUsesWith(folder.CreateConstInBoundsGEP1_64(folder.getInt8Ty(), strings, offset));
    variable->eraseFromParent();
  }
}

Value *writeRecord(IRBuilder<> &builder, CallInst &call) {
  auto bytesOf = [&](Value *argument) {
    return offsetof(weft::abi::PrintArgument, data) +
           alignTo(call.getDataLayout().getTypeStoreSize(argument->getType()), 8);
  };
  uint64_t size = sizeof(uint64_t);
  for (Value *argument : call.args()) size += bytesOf(argument);

  Value *count = loadCudaLaunchField(builder, builder.getPtrTy(GlobalSpace), offsetof(CudaLaunch, printRecords));
  Value *start =
      builder.CreateAtomicRMW(AtomicRMWInst::Add, count, builder.getInt64(size), Align(8), AtomicOrdering::Monotonic);
  Value *fits = builder.CreateICmpULE(builder.CreateAdd(start, builder.getInt64(size)),
                                      builder.getInt64(weft::abi::printRecordBytes));
  Value *result = builder.CreateSExt(builder.CreateNot(fits), call.getType());

  builder.SetInsertPoint(SplitBlockAndInsertIfThen(fits, &call, false));
  Value *place = builder.CreatePtrAdd(count, builder.CreateAdd(start, builder.getInt64(sizeof(uint64_t))));
  builder.CreateAlignedStore(builder.getInt64(size), place, Align(8));
  uint64_t offset = sizeof(uint64_t);
  for (Value *argument : call.args()) {
    storePrintArgument(builder, builder.CreatePtrAdd(place, builder.getInt64(offset)), argument);
    offset += bytesOf(argument);
  }
  return result;
}

} // namespace

void lowerPrintCallsToRecords(Function &entry) {
  if (callsTo(entry, "printf").empty()) return;
  lowerCalls(entry, "printf", writeRecord);
  gatherStrings(entry);
}

} // namespace weftc
