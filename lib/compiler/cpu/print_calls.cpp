#include "compiler/cpu/print_calls.h"

#include "compiler/common/compile_error.h"
#include "compiler/common/ir.h"
#include "compiler/cpu/item_function.h"

using namespace llvm;
using weft::abi::Launch;
using weft::abi::PrintArgument;

namespace weftc {
namespace {

void pack(IRBuilder<> &builder, Value *record, Value *value) {
  Type *element = value->getType()->getScalarType();
  auto *vector = dyn_cast<FixedVectorType>(value->getType());
  if (element->isAggregateType()) throw CompileError("printf cannot print a structure");
  auto kind = element->isPointerTy()         ? PrintArgument::Kind::Pointer
              : element->isFloatingPointTy() ? PrintArgument::Kind::Float
                                             : PrintArgument::Kind::Integer;
  auto store = [&](size_t offset, Value *field) {
    builder.CreateAlignedStore(field, builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(), record, offset),
                               Align(2));
  };
  store(offsetof(PrintArgument, kind), builder.getInt32(static_cast<uint32_t>(kind)));
  store(offsetof(PrintArgument, elementBytes),
        builder.getInt16(builder.GetInsertBlock()->getDataLayout().getTypeStoreSize(element)));
  store(offsetof(PrintArgument, elements), builder.getInt16(vector ? vector->getNumElements() : 1));
  store(offsetof(PrintArgument, data), value);
}

} // namespace

void lowerPrintCalls(Function &item) {
  unsigned mostArguments = 0;
  for (CallInst *call : callsTo(item, "printf")) mostArguments = std::max(mostArguments, call->arg_size());
  if (mostArguments == 0) return;

  IRBuilder<> entry(&item.front().front());
  Type *recordType = ArrayType::get(entry.getInt64Ty(), sizeof(PrintArgument) / 8);
  Value *records = entry.CreateAlloca(ArrayType::get(recordType, mostArguments));
  lowerCalls(item, "printf", [&](IRBuilder<> &builder, CallInst &call) {
    for (auto [index, argument] : enumerate(drop_begin(call.args())))
      pack(builder, builder.CreateConstInBoundsGEP1_64(recordType, records, index), argument);
    Type *pointer = builder.getPtrTy();
    Value *format = call.getArgOperand(0), *sink = loadLaunchField(builder, pointer, offsetof(Launch, printSink));
    auto *type = FunctionType::get(call.getType(), {pointer, format->getType(), pointer, builder.getInt32Ty()}, false);
    return builder.CreateCall(type, loadLaunchField(builder, pointer, offsetof(Launch, print)),
                              {sink, format, records, builder.getInt32(call.arg_size() - 1)});
  });
}

} // namespace weftc
