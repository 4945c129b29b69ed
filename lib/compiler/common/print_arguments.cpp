#include "compiler/common/print_arguments.h"

#include "binary/launch_abi.h"
#include "compiler/common/compile_error.h"

using namespace llvm;
using weft::abi::PrintArgument;

namespace weftc {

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

} // namespace weftc
