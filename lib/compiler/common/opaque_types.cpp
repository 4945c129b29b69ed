#include "compiler/common/opaque_types.h"

#include "compiler/common/ir.h"

#include <llvm/Transforms/Utils/ValueMapper.h>

using namespace llvm;

namespace weftc {
namespace {

struct OpaqueToInteger : ValueMapTypeRemapper {
  // Aggregates may keep opaque members: they only describe memory, and the size is the same.
  Type *remapType(Type *type) override { return type->isTargetExtTy() ? Type::getInt64Ty(type->getContext()) : type; }
};

} // namespace

void lowerOpaqueTypes(Function &function) {
  ValueToValueMapTy values;
  OpaqueToInteger types;
  RemapFunction(function, values, RF_IgnoreMissingLocals | RF_NoModuleLevelChanges, &types);

  auto bits = [](IRBuilder<> &builder, CallInst &call) {
    return builder.CreateZExt(call.getArgOperand(0), builder.getInt64Ty());
  };
  lowerCalls(function, "__translate_sampler_initializer", bits);
}

} // namespace weftc
