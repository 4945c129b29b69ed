#include "compiler/common/inline_ptx.h"

#include "compiler/common/compile_error.h"
#include "compiler/common/ir.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/Support/SHA256.h>

using namespace llvm;

namespace weftc {
namespace {

constexpr StringRef ptxPrefix = "__weft_ptx.", ptxText = "weft.ptx", ptxConstraints = "weft.ptx.constraints",
                    ptxIsVolatile = "weft.ptx.volatile";

/// Equal statements get one name, so that programs can be linked.
Function &declareStatement(Module &module, const InlineAsm &statement, FunctionType *type) {
  std::string identity;
  raw_string_ostream(identity) << *type << statement.hasSideEffects() << statement.getConstraintString() << ' '
                               << statement.getAsmString();
  std::string name = ptxPrefix.str() + toHex(SHA256::hash(arrayRefFromStringRef(identity)));
  auto &function = *cast<Function>(module.getOrInsertFunction(name, type).getCallee());
  function.addFnAttr(ptxText, statement.getAsmString());
  function.addFnAttr(ptxConstraints, statement.getConstraintString());
  if (statement.hasSideEffects()) function.addFnAttr(ptxIsVolatile);
  function.setConvergent();
  // An operand with the constraint "n" must stay a constant.
  function.addFnAttr(Attribute::NoMerge);
  return function;
}

void wrapStatement(CallInst &call) {
  for (const InlineAsm::ConstraintInfo &constraint : cast<InlineAsm>(call.getCalledOperand())->ParseConstraints())
    if (constraint.isIndirect) throw CompileError("an operand of inline PTX is in memory, and must be a register");
  IRBuilder<> builder(&call);
  auto operands = map_to_vector(call.args(), [&](Value *operand) {
    return operand->getType()->isPointerTy() ? builder.CreatePtrToInt(operand, builder.getInt64Ty()) : operand;
  });
  auto types = map_to_vector(operands, [](Value *operand) { return operand->getType(); });
  CallInst *wrapped = builder.CreateCall(&declareStatement(*call.getModule(), *cast<InlineAsm>(call.getCalledOperand()),
                                                           FunctionType::get(call.getType(), types, false)),
                                         operands);
  wrapped->setMemoryEffects(call.getMemoryEffects());
  wrapped->setDoesNotThrow();
  replaceAndErase(call, wrapped);
}

} // namespace

bool standsForPtx(StringRef function) { return function.starts_with(ptxPrefix); }

void wrapInlinePtx(Module &module) {
  for (Function *function : to_vector(make_pointer_range(module)))
    for (CallInst *call : instructionsOf<CallInst>(*function))
      if (call->isInlineAsm()) wrapStatement(*call);
}

void unwrapInlinePtx(Function &function) {
  for (CallInst *call : instructionsOf<CallInst>(function)) {
    Function *callee = call->getCalledFunction();
    if (!callee || !standsForPtx(callee->getName())) continue;
    call->setCalledOperand(InlineAsm::get(call->getFunctionType(), callee->getFnAttribute(ptxText).getValueAsString(),
                                          callee->getFnAttribute(ptxConstraints).getValueAsString(),
                                          callee->hasFnAttribute(ptxIsVolatile)));
    call->setConvergent();
    call->addFnAttr(Attribute::NoMerge);
  }
}

void refuseInlinePtx(const Module &module) {
  if (any_of(module, [](const Function &function) { return standsForPtx(function.getName()); }))
    throw CompileError("the kernel has inline PTX, which only NVIDIA's GPUs run");
}

} // namespace weftc
