#include "compiler/simd/markers.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace weftc {
namespace {

constexpr StringRef prefix = "weft.";
constexpr StringRef names[] = {"lane", "row",     "first",     "shared", "any_in_row", "any",
                               "mask", "strided", "sub_group", "ballot", "shuffle",    "lockstep"};

Type *resultType(IRBuilderBase &builder, Marker marker, ArrayRef<Value *> operands) {
  if (marker == Marker::Mask || marker == Marker::Lockstep) return builder.getVoidTy();
  return operands.empty() || marker == Marker::Ballot ? builder.getInt32Ty() : operands[0]->getType();
}

std::string typeSuffix(Type *type) {
  if (type->isPointerTy()) return ".p" + std::to_string(type->getPointerAddressSpace());
  return type->isVoidTy() ? "" : ".i" + std::to_string(type->getIntegerBitWidth());
}

} // namespace

CallInst *createMarker(IRBuilderBase &builder, Marker marker, ArrayRef<Value *> operands) {
  Type *result = resultType(builder, marker, operands);
  auto *type = FunctionType::get(result, map_to_vector(operands, [](Value *value) { return value->getType(); }), false);
  std::string name = (prefix + names[static_cast<int>(marker)] + typeSuffix(result)).str();
  for (Value *operand : operands)
    if (auto *vector = dyn_cast<FixedVectorType>(operand->getType()))
      name += "." + std::to_string(vector->getNumElements());
  auto *function = cast<Function>(builder.GetInsertBlock()->getModule()->getOrInsertFunction(name, type).getCallee());
  function->setDoesNotThrow();
  function->setWillReturn();
  if (marker >= Marker::Ballot) function->setConvergent();
  // What depends on the active lanes must stay where it is, as if it had an effect. So must a test that may refuse
  // the tile, since no store may come before it.
  if (marker == Marker::Ballot || marker == Marker::Shuffle || marker == Marker::Shared)
    function->setOnlyAccessesInaccessibleMemory();
  else if (!result->isVoidTy())
    function->setDoesNotAccessMemory();
  return builder.CreateCall(function, operands);
}

std::optional<Marker> markerOf(const Value *value) {
  const auto *call = dyn_cast<CallInst>(value);
  StringRef name = call ? call->getCalledOperand()->getName() : "";
  if (!name.consume_front(prefix)) return std::nullopt;
  const StringRef *found = find(names, name.split('.').first);
  if (found == std::end(names)) return std::nullopt;
  return static_cast<Marker>(found - names);
}

void refuseTileIf(Value *condition, Instruction &place) {
  LLVMContext &context = place.getContext();
  Instruction *refusal =
      SplitBlockAndInsertIfThen(condition, &place, true, MDBuilder(context).createBranchWeights(1, 31));
  ReplaceInstWithInst(refusal, ReturnInst::Create(context, ConstantInt::getFalse(context)));
}

} // namespace weftc
