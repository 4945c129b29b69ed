#include "compiler/common/print_arguments.h"

#include "binary/gpu_abi.h"
#include "compiler/common/compile_error.h"
#include "compiler/common/ir.h"

#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;
using weft::abi::PrintArgument;

namespace weftc {
namespace {

Value *writeRecord(IRBuilder<> &builder, CallInst &call, Value *count) {
  auto bytesOf = [&](Value *argument) {
    return offsetof(weft::abi::PrintArgument, data) +
           alignTo(call.getDataLayout().getTypeStoreSize(argument->getType()), 8);
  };
  uint64_t size = sizeof(uint64_t);
  for (Value *argument : call.args()) size += bytesOf(argument);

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

void storePrintArgument(IRBuilderBase &builder, Value *record, Value *value) {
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

void lowerPrintCallsToRecords(Function &entry, function_ref<Value *(IRBuilderBase &)> records) {
  lowerCalls(entry, "printf",
             [&](IRBuilder<> &builder, CallInst &call) { return writeRecord(builder, call, records(builder)); });
}

} // namespace weftc
