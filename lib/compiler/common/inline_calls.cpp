#include "compiler/common/inline_calls.h"

#include "compiler/common/builtin_library.h"
#include "compiler/common/compile_error.h"
#include "compiler/common/ir.h"
#include "compiler/common/optimizer.h"

#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

namespace weftc {
namespace {

/// Works from the leaves up, so that each function is tidied once and not once for each copy.
void flatten(Function &function, Optimizer &optimizer, const char *passes, SmallPtrSetImpl<Function *> &done) {
  if (!done.insert(&function).second) return;
  for (CallInst *call : instructionsOf<CallInst>(function)) {
    auto *callee = dyn_cast<Function>(call->getCalledOperand());
    if (!callee || callee->isDeclaration()) continue;
    flatten(*callee, optimizer, passes, done);
    if (callee->hasFnAttribute(Attribute::NoInline)) {
      callee->setCallingConv(CallingConv::C);
      call->setCallingConv(CallingConv::C);
      continue;
    }
    InlineFunctionInfo info;
    InlineResult result = InlineFunction(*call, info);
    if (!result.isSuccess())
      throw CompileError("cannot inline '" + callee->getName() + "': " + result.getFailureReason());
  }
  optimizer.run(function, passes);
}

} // namespace

void inlineCalls(Function &root, Optimizer &optimizer, const char *passes) {
  SmallPtrSet<Function *, 32> done;
  flatten(root, optimizer, passes, done);

  SetVector<GlobalObject *> needed = reachableFrom(root);
  SmallVector<GlobalObject *> unused;
  for (GlobalObject &object : root.getParent()->global_objects()) {
    if (!needed.contains(&object))
      unused.push_back(&object);
    else if (&object != &root && !object.isDeclaration())
      object.setLinkage(GlobalValue::InternalLinkage);
  }
  for (GlobalObject *object : unused) {
    object->replaceAllUsesWith(PoisonValue::get(object->getType()));
    object->eraseFromParent();
  }
}

void inlineInto(Function &function, Optimizer &optimizer, SmallPtrSetImpl<Function *> &done) {
  flatten(function, optimizer, usualTidying, done);
}

void inlineAsWritten(Function &function) {
  for (bool hasInlined = true; std::exchange(hasInlined, false);)
    for (CallInst *call : instructionsOf<CallInst>(function)) {
      InlineFunctionInfo info;
      hasInlined |= InlineFunction(*call, info).isSuccess();
    }
}

void vectorizeBuiltins(Module &module, Optimizer &optimizer) {
  SmallPtrSet<Function *, 32> done;
  for (Function &function : module) {
    if (function.isDeclaration() || !function.getReturnType()->isVectorTy() || !isBuiltin(function.getName())) continue;
    flatten(function, optimizer, usualTidying, done);
    if (function.size() == 1) optimizer.run(function, "slp-vectorizer,instcombine<no-verify-fixpoint>");
  }
}

} // namespace weftc
