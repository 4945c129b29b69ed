#include "compiler/common/opaque_types.h"

#include "binary/launch_abi.h"
#include "compiler/common/ir.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

using namespace llvm;

namespace weftc {
namespace {

// Each has a function for every type. Stored IR may call them.
constexpr StringRef fromBits = "__weft_opaque", toBits = "_Z11__weft_bits";

Value *callFor(IRBuilderBase &builder, StringRef prefix, Type *opaque, Type *result, Value *argument) {
  std::string name = prefix.str();
  raw_string_ostream(name) << '.' << *opaque;
  Module &module = *builder.GetInsertBlock()->getModule();
  return builder.CreateCall(module.getOrInsertFunction(name, result, argument->getType()), argument);
}

struct OpaqueToInteger : ValueMapTypeRemapper {
  Type *remapType(Type *type) override {
    if (auto *array = dyn_cast<ArrayType>(type))
      return ArrayType::get(remapType(array->getElementType()), array->getNumElements());
    if (auto *structure = dyn_cast<StructType>(type)) {
      auto members = map_to_vector(structure->elements(), [&](Type *member) { return remapType(member); });
      return equal(members, structure->elements())
                 ? type
                 : StructType::get(type->getContext(), members, structure->isPacked());
    }
    return type->isTargetExtTy() ? Type::getInt64Ty(type->getContext()) : type;
  }
};

} // namespace

bool isImage(const Type &opaque) { return opaque.isTargetExtTy() && opaque.getTargetExtName() == "spirv.Image"; }

bool isSampler(const Type &opaque) { return opaque.getTargetExtName() == "spirv.Sampler"; }

bool convertsOpaqueValue(StringRef name) {
  return name.starts_with(fromBits) || name.starts_with(toBits) || name == "__translate_sampler_initializer";
}

Value *createOpaqueValue(IRBuilderBase &builder, Type *opaque, Value *bits) {
  return callFor(builder, fromBits, opaque, opaque, bits);
}

Value *createOpaqueBits(IRBuilderBase &builder, Value *opaque) {
  return callFor(builder, toBits, opaque->getType(), builder.getInt64Ty(), opaque);
}

Value *createOpaqueArgument(IRBuilderBase &builder, Type *opaque, Value *bits, uint64_t tag) {
  if (tag != 0 && isSampler(*opaque))
    bits = builder.getInt64(tag);
  else if (tag != 0)
    bits = builder.CreateOr(builder.CreateAnd(bits, maskTrailingOnes<uint64_t>(weft::abi::imageTagShift)),
                            tag << weft::abi::imageTagShift);
  return createOpaqueValue(builder, opaque, bits);
}

void markImageDescriptors(Function &function) {
  SetVector<Value *> derived;
  for (CallInst *call : instructionsOf<CallInst>(function))
    if (call->getCalledOperand()->getName().starts_with(toBits) && isImage(*call->getArgOperand(0)->getType()))
      derived.insert(call);
  LLVMContext &context = function.getContext();
  Constant *bytes = ConstantInt::get(Type::getInt64Ty(context), sizeof(weft::abi::Image));
  for (size_t next = 0; next < derived.size(); next++)
    for (User *user : derived[next]->users()) {
      auto *step = cast<Instruction>(user);
      if (isa<IntToPtrInst>(step))
        step->setMetadata(LLVMContext::MD_dereferenceable, MDNode::get(context, ConstantAsMetadata::get(bytes)));
      if (auto *load = dyn_cast<LoadInst>(step)) {
        load->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(context, {}));
        // LLVM speculates a load only if it can prove the alignment.
        load->setAlignment(Align(1));
      } else if (isa<IntToPtrInst>(step) || step->getOpcode() == Instruction::And ||
                 (isa<GetElementPtrInst>(step) && step->getOperand(0) == derived[next])) {
        derived.insert(step);
      }
    }
}

void lowerOpaqueTypes(Function &function) {
  ValueToValueMapTy values;
  OpaqueToInteger types;
  RemapFunction(function, values, RF_IgnoreMissingLocals | RF_NoModuleLevelChanges, &types);

  for (CallInst *call : instructionsOf<CallInst>(function))
    if (convertsOpaqueValue(call->getCalledOperand()->getName()))
      replaceAndErase(*call, IRBuilder<>(call).CreateZExt(call->getArgOperand(0), call->getType()));
}

} // namespace weftc
