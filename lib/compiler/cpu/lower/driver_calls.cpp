#include "compiler/cpu/lower/driver_calls.h"

#include "compiler/common/ir.h"
#include "compiler/common/print_arguments.h"
#include "compiler/cpu/lower/item_function.h"

using namespace llvm;
using weft::abi::Launch;
using weft::abi::PrintArgument;

namespace weftc {

void lowerPrintCalls(Function &item) {
  unsigned mostArguments = 0;
  for (CallInst *call : callsTo(item, "printf")) mostArguments = std::max(mostArguments, call->arg_size());
  if (mostArguments == 0) return;

  IRBuilder<> entry(&item.front().front());
  Type *recordType = ArrayType::get(entry.getInt64Ty(), sizeof(PrintArgument) / 8);
  Value *records = entry.CreateAlloca(ArrayType::get(recordType, mostArguments));
  lowerCalls(item, "printf", [&](IRBuilder<> &builder, CallInst &call) {
    for (auto [index, argument] : enumerate(drop_begin(call.args())))
      storePrintArgument(builder, builder.CreateConstInBoundsGEP1_64(recordType, records, index), argument);
    Type *pointer = builder.getPtrTy();
    Value *format = call.getArgOperand(0), *sink = loadLaunchField(builder, pointer, offsetof(Launch, printSink));
    auto *type = FunctionType::get(call.getType(), {pointer, format->getType(), pointer, builder.getInt32Ty()}, false);
    return builder.CreateCall(type, loadLaunchField(builder, pointer, offsetof(Launch, print)),
                              {sink, format, records, builder.getInt32(call.arg_size() - 1)});
  });
}

bool lowerServiceCalls(Function &item) {
  bool enqueues = false;
  lowerCalls(item, "__weft_serve", [&](IRBuilder<> &builder, CallInst &call) {
    enqueues |= !cast<ConstantInt>(call.getArgOperand(0))->equalsInt(to_underlying(weft::abi::Service::Clock));
    SmallVector<Type *> parameters{builder.getPtrTy()};
    append_range(parameters, call.getFunctionType()->params());
    SmallVector<Value *> arguments{loadLaunchField(builder, builder.getPtrTy(), offsetof(Launch, caller))};
    append_range(arguments, call.args());
    return builder.CreateCall(FunctionType::get(call.getType(), parameters, false),
                              loadLaunchField(builder, builder.getPtrTy(), offsetof(Launch, serve)), arguments);
  });
  return enqueues;
}

} // namespace weftc
