#include "compiler/spirv/builtin_calls.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace weftc {

Value *callBuiltin(IRBuilder<> &builder, StringRef name, Type *result, ArrayRef<Value *> arguments) {
  auto types = map_to_vector(arguments, [](Value *argument) { return argument->getType(); });
  FunctionCallee callee =
      builder.GetInsertBlock()->getModule()->getOrInsertFunction(name, FunctionType::get(result, types, false));
  cast<Function>(callee.getCallee())->setCallingConv(CallingConv::SPIR_FUNC);
  CallInst *call = builder.CreateCall(callee, arguments);
  call->setCallingConv(CallingConv::SPIR_FUNC);
  return call;
}

Value *callRealBuiltin(IRBuilder<> &builder, StringRef name, ArrayRef<Value *> arguments) {
  Type *type = arguments.front()->getType(), *scalar = type->getScalarType();
  const char *code = scalar->isHalfTy() ? "Dh" : scalar->isFloatTy() ? "f" : "d";
  auto *vector = dyn_cast<FixedVectorType>(type);
  std::string mangled = "_Z" + std::to_string(name.size()) + name.str();
  if (vector) mangled += "Dv" + std::to_string(vector->getNumElements()) + "_";
  for (size_t index = 0; index < arguments.size(); ++index) mangled += vector && index ? "S_" : code;
  return callBuiltin(builder, mangled, type, arguments);
}

} // namespace weftc
