#include "compiler/cuda/print_calls.h"

#include "compiler/common/ir.h"
#include "compiler/common/print_arguments.h"
#include "compiler/cuda/entry.h"

#include <llvm/IR/Module.h>

using namespace llvm;
using weft::abi::GpuLaunch;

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

} // namespace

void lowerCudaPrintCalls(Function &entry) {
  if (callsTo(entry, "printf").empty()) return;
  lowerPrintCallsToRecords(entry, [](IRBuilderBase &builder) {
    return loadCudaLaunchField(builder, builder.getPtrTy(GlobalSpace), offsetof(GpuLaunch, printRecords));
  });
  gatherStrings(entry);
}

} // namespace weftc
