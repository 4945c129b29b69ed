#include "compiler/common/opaque_types.h"

#include "binary/launch_abi.h"
#include "compiler/common/ir.h"

#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

using namespace llvm;

namespace weftc {
namespace {

constexpr StringRef fromBits = "__weft_opaque";

struct OpaqueToInteger : ValueMapTypeRemapper {
  // Aggregates may keep opaque members: they only describe memory, and the size is the same.
  Type *remapType(Type *type) override { return type->isTargetExtTy() ? Type::getInt64Ty(type->getContext()) : type; }
};

} // namespace

bool isSampler(const Type &opaque) { return opaque.getTargetExtName() == "spirv.Sampler"; }

Value *createOpaqueArgument(IRBuilderBase &builder, Type *opaque, Value *bits, uint64_t tag) {
  if (tag != 0 && isSampler(*opaque))
    bits = builder.getInt64(tag);
  else if (tag != 0)
    bits = builder.CreateOr(builder.CreateAnd(bits, maskTrailingOnes<uint64_t>(weft::abi::imageTagShift)),
                            tag << weft::abi::imageTagShift);
  return builder.CreateCall(
      builder.GetInsertBlock()->getModule()->getOrInsertFunction(fromBits, opaque, bits->getType()), bits);
}

void lowerOpaqueTypes(Function &function) {
  ValueToValueMapTy values;
  OpaqueToInteger types;
  RemapFunction(function, values, RF_IgnoreMissingLocals | RF_NoModuleLevelChanges, &types);

  for (CallInst *call : instructionsOf<CallInst>(function)) {
    StringRef name = call->getCalledOperand()->getName();
    if (name == fromBits || name == "__translate_sampler_initializer" || name.starts_with("_Z11__weft_bits"))
      replaceAndErase(*call, IRBuilder<>(call).CreateZExt(call->getArgOperand(0), call->getType()));
  }
}

} // namespace weftc
