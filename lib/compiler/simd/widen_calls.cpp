#include "compiler/simd/widen_calls.h"

#include "compiler/simd/markers.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace weftc {
namespace {

constexpr StringRef stubLanesAttribute = "weft.stub-lanes", stubColumnsAttribute = "weft.stub-columns";

/// The stub's parameters are those of the callee, then the result, then the mask if it has one.
void defineStub(Function &stub, Function &callee, Tile tile) {
  stub.setLinkage(GlobalValue::InternalLinkage);
  stub.addFnAttrs({stub.getContext(), callee.getAttributes().getFnAttrs()});
  stub.removeFnAttr(Attribute::Memory);
  stub.removeFnAttr(vectorCallAttribute);
  stub.addFnAttr(stubLanesAttribute, std::to_string(tile.lanes));
  stub.addFnAttr(stubColumnsAttribute, std::to_string(tile.columns));
  IRBuilder<> builder(BasicBlock::Create(stub.getContext(), "", &stub));
  builder.SetInsertPoint(builder.CreateRetVoid());
  Value *lane = builder.CreateZExt(createMarker(builder, Marker::Lane), builder.getInt64Ty());
  auto own = [&](Type *type, unsigned array) { return builder.CreateGEP(type, stub.getArg(array), lane); };
  unsigned result = callee.arg_size();
  if (stub.arg_size() > result + 1) {
    Value *active = builder.CreateLoad(builder.getInt32Ty(), own(builder.getInt32Ty(), result + 1));
    builder.SetInsertPoint(SplitBlockAndInsertIfThen(builder.CreateIsNotNull(active), builder.GetInsertPoint(), false));
  }
  auto arguments = map_to_vector(callee.args(), [&](Argument &parameter) -> Value * {
    Argument *given = stub.getArg(parameter.getArgNo());
    if (!given->getType()->isPointerTy()) return given;
    return builder.CreateLoad(parameter.getType(), own(parameter.getType(), parameter.getArgNo()));
  });
  CallInst *call = builder.CreateCall(&callee, arguments);
  builder.CreateStore(call, own(call->getType(), result));
}

} // namespace

void widenCall(CallInst &call, WideValues &values) {
  IRBuilder<> &builder = values.builder;
  Dependence dependence = values.dependence(&call);
  SmallVector<Instance> instances = values.instances(dependence);
  auto newArray = [&](Type *element) {
    return values.temporary(FixedVectorType::get(element, values.tile.lanes * instances.size()));
  };
  auto slice = [&](AllocaInst *array, size_t index) {
    return builder.CreateConstGEP1_64(array->getAllocatedType()->getScalarType(), array, index * values.tile.lanes);
  };
  auto arrayOf = [&](Type *element, function_ref<Value *(Instance)> vector) {
    AllocaInst *array = newArray(element);
    for (auto [index, instance] : enumerate(instances))
      builder.CreateAlignedStore(vector(instance), slice(array, index), Align(1));
    return array;
  };

  Function &callee = *call.getCalledFunction();
  std::string name = (callee.getName() + "." + Twine(values.tile.lanes) + "x" + Twine(instances.size()) + ".").str();
  SmallVector<Value *> arguments;
  for (Value *argument : call.args()) {
    bool isUniform = values.dependence(argument) == Uniform;
    name += isUniform ? 'u' : 'v';
    arguments.push_back(isUniform ? values.get(argument, {}) : arrayOf(argument->getType(), [&](Instance one) {
      return values.vector(argument, one);
    }));
  }
  AllocaInst *results = newArray(call.getType());
  arguments.push_back(results);
  // An idle lane could keep a loop from ending.
  bool mayLoop = callee.size() > 1 || any_of(callee.front(), [](Instruction &step) {
                   return isa<CallInst>(step) && !isa<IntrinsicInst>(step);
                 });
  if (mayLoop && values.dependence(values.mask) != Uniform) {
    name += 'm';
    arguments.push_back(arrayOf(builder.getInt32Ty(), [&](Instance one) {
      return builder.CreateSExt(values.active(one, dependence), values.vectorType(builder.getInt32Ty()));
    }));
  }

  auto *type = FunctionType::get(builder.getVoidTy(), map_to_vector(arguments, std::mem_fn(&Value::getType)), false);
  auto &stub = *cast<Function>(callee.getParent()->getOrInsertFunction(name, type).getCallee());
  if (stub.isDeclaration()) defineStub(stub, callee, {values.tile.lanes, static_cast<unsigned>(instances.size())});
  builder.CreateCall(&stub, arguments);
  for (size_t index = 0; index < instances.size(); index++)
    values.define(&call, builder.CreateAlignedLoad(values.vectorType(call.getType()), slice(results, index), Align(1)));
}

std::optional<Tile> tileOfStub(const Function &function) {
  if (!function.hasFnAttribute(stubLanesAttribute)) return std::nullopt;
  return Tile{static_cast<unsigned>(function.getFnAttributeAsParsedInteger(stubLanesAttribute)),
              static_cast<unsigned>(function.getFnAttributeAsParsedInteger(stubColumnsAttribute))};
}

} // namespace weftc
