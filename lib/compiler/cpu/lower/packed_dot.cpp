#include "compiler/cpu/lower/packed_dot.h"

#include "compiler/common/ir.h"
#include "compiler/simd/markers.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/Regex.h>

using namespace llvm;

namespace weftc {
namespace {

Function *declarePrimitive(Module &module, const Twine &name, FunctionType *type) {
  auto *primitive = cast<Function>(module.getOrInsertFunction(name.str(), type).getCallee());
  if (!type->getReturnType()->isVectorTy()) primitive->addFnAttr(elementwiseAttribute);
  for (Attribute::AttrKind fact : {Attribute::NoUnwind, Attribute::WillReturn, Attribute::Speculatable})
    primitive->addFnAttr(fact);
  primitive->setDoesNotAccessMemory();
  return primitive;
}

Function *bfloatPrimitiveOf(Module &module, Type *sum) {
  Type *pairs = sum->getWithNewType(Type::getInt32Ty(module.getContext()));
  const unsigned length = sum->isVectorTy() ? cast<FixedVectorType>(sum)->getNumElements() : 1;
  return declarePrimitive(module, bfloatDotPrimitive + Twine(length),
                          FunctionType::get(sum, {pairs, pairs, sum}, false));
}

/// Returns the empty block that takes the place of the function's code.
BasicBlock *clearBody(Function &function) {
  const GlobalValue::LinkageTypes linkage = function.getLinkage();
  function.deleteBody();
  function.setLinkage(linkage);
  return BasicBlock::Create(function.getContext(), "", &function);
}

} // namespace

void usePackedDotPrimitive(Module &module) {
  for (StringRef signs : {"ss", "uu"})
    if (Function *declared = module.getFunction(("__weft_matrix_dot_" + signs).str()))
      declared->setName(packedDotPrimitive + signs + ".whole");
  static const Regex packed("^_Z[0-9]+dot_(acc_sat_)?4x8packed_([us][us])_u?intjj[ij]?$");
  for (Function *function : to_vector(make_pointer_range(module.getFunctionDefs()))) {
    SmallVector<StringRef> parts;
    if (!packed.match(function->getName(), &parts)) continue;
    Type *word = function->getReturnType();
    Function *primitive =
        declarePrimitive(module, packedDotPrimitive + parts[2], FunctionType::get(word, {word, word}, false));
    IRBuilder<> builder(clearBody(*function));
    Value *sum = builder.CreateCall(primitive, {function->getArg(0), function->getArg(1)});
    if (function->arg_size() == 3)
      sum = builder.CreateBinaryIntrinsic(parts[2] == "uu" ? Intrinsic::uadd_sat : Intrinsic::sadd_sat, sum,
                                          function->getArg(2));
    builder.CreateRet(sum);
  }
}

void useBfloatDotPrimitive(Module &module) {
  static const Regex overload("^_Z17weft_dot_bfloat16(jjf|Dv[0-9]+_jS_Dv[0-9]+_f)$");
  for (Function *function : to_vector(make_pointer_range(module.getFunctionDefs()))) {
    if (!overload.match(function->getName())) continue;
    Function *primitive = bfloatPrimitiveOf(module, function->getReturnType());
    IRBuilder<> builder(clearBody(*function));
    builder.CreateRet(builder.CreateCall(primitive, {function->getArg(0), function->getArg(1), function->getArg(2)}));
  }
}

void splitBfloatDots(Function &function) {
  for (CallInst *call : instructionsOf<CallInst>(function)) {
    if (!call->getType()->isVectorTy() || !call->getCalledOperand()->getName().starts_with(bfloatDotPrimitive))
      continue;
    Function *scalar = bfloatPrimitiveOf(*function.getParent(), call->getType()->getScalarType());
    IRBuilder<> builder(call);
    Value *sums = PoisonValue::get(call->getType());
    for (unsigned lane = 0; lane < lengthOf(call); ++lane) {
      auto operands = map_to_vector(call->args(), [&](Value *all) { return builder.CreateExtractElement(all, lane); });
      sums = builder.CreateInsertElement(sums, builder.CreateCall(scalar, operands), lane);
    }
    replaceAndErase(*call, sums);
  }
}

void joinPackedDots(Function &function) {
  for (InsertElementInst *last : instructionsOf<InsertElementInst>(function)) {
    const auto *first = dyn_cast_or_null<CallInst>(findScalarElement(last, 0));
    Function *primitive = first ? first->getCalledFunction() : nullptr;
    if (!primitive || !primitive->getName().starts_with(packedDotPrimitive)) continue;
    auto *type = cast<FixedVectorType>(last->getType());
    SmallVector<CallInst *> calls;
    for (unsigned lane = 0; lane < type->getNumElements(); ++lane)
      if (auto *call = dyn_cast_or_null<CallInst>(findScalarElement(last, lane));
          call && call->getCalledFunction() == primitive)
        calls.push_back(call);
    if (calls.size() < type->getNumElements()) continue;
    IRBuilder<> builder(last);
    std::array<Value *, 2> operands{PoisonValue::get(type), PoisonValue::get(type)};
    for (auto [lane, call] : enumerate(calls))
      for (auto [index, operand] : enumerate(operands))
        operand = builder.CreateInsertElement(operand, call->getArgOperand(index), lane);
    const FunctionCallee whole = function.getParent()->getOrInsertFunction(
        (primitive->getName() + ".v" + Twine(calls.size())).str(), primitive->getAttributes(), type, type, type);
    last->replaceAllUsesWith(builder.CreateCall(whole, operands));
  }
}

} // namespace weftc
