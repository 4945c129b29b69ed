#include "compiler/cpu/lower/packed_dot.h"

#include "compiler/common/ir.h"
#include "compiler/simd/markers.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/Regex.h>

using namespace llvm;

namespace weftc {

void usePackedDotPrimitive(Module &module) {
  for (StringRef signs : {"ss", "uu"})
    if (Function *declared = module.getFunction(("__weft_matrix_dot_" + signs).str()))
      declared->setName(packedDotPrimitive + signs + ".whole");
  static const Regex packed("^_Z[0-9]+dot_(acc_sat_)?4x8packed_([us][us])_u?intjj[ij]?$");
  for (Function *function : to_vector(make_pointer_range(module.getFunctionDefs()))) {
    SmallVector<StringRef> parts;
    if (!packed.match(function->getName(), &parts)) continue;
    Type *word = function->getReturnType();
    auto *primitive =
        cast<Function>(module.getOrInsertFunction((packedDotPrimitive + parts[2]).str(), word, word, word).getCallee());
    primitive->addFnAttr(elementwiseAttribute);
    for (Attribute::AttrKind fact : {Attribute::NoUnwind, Attribute::WillReturn, Attribute::Speculatable})
      primitive->addFnAttr(fact);
    primitive->setDoesNotAccessMemory();

    const GlobalValue::LinkageTypes linkage = function->getLinkage();
    function->deleteBody();
    function->setLinkage(linkage);
    IRBuilder<> builder(BasicBlock::Create(module.getContext(), "", function));
    Value *sum = builder.CreateCall(primitive, {function->getArg(0), function->getArg(1)});
    if (function->arg_size() == 3)
      sum = builder.CreateBinaryIntrinsic(parts[2] == "uu" ? Intrinsic::uadd_sat : Intrinsic::sadd_sat, sum,
                                          function->getArg(2));
    builder.CreateRet(sum);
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
