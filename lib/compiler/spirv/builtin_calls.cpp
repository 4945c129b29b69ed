#include "compiler/spirv/builtin_calls.h"

#include <llvm/IR/Module.h>

using namespace llvm;

namespace weftc {

Value *callRealBuiltin(IRBuilder<> &builder, StringRef name, ArrayRef<Value *> arguments) {
  Type *type = arguments.front()->getType(), *scalar = type->getScalarType();
  const char *code = scalar->isHalfTy() ? "Dh" : scalar->isFloatTy() ? "f" : "d";
  auto *vector = dyn_cast<FixedVectorType>(type);
  std::string mangled = "_Z" + std::to_string(name.size()) + name.str();
  if (vector) mangled += "Dv" + std::to_string(vector->getNumElements()) + "_";
  for (size_t index = 0; index < arguments.size(); ++index) mangled += vector && index ? "S_" : code;

  FunctionCallee callee = builder.GetInsertBlock()->getModule()->getOrInsertFunction(
      mangled, FunctionType::get(type, SmallVector<Type *>(arguments.size(), type), false));
  cast<Function>(callee.getCallee())->setCallingConv(CallingConv::SPIR_FUNC);
  CallInst *call = builder.CreateCall(callee, arguments);
  call->setCallingConv(CallingConv::SPIR_FUNC);
  return call;
}

} // namespace weftc
