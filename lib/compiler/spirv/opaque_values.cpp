#include "compiler/spirv/opaque_values.h"

#include "compiler/common/builtin_library.h"
#include "compiler/common/ir.h"
#include "compiler/common/opaque_types.h"

#include <llvm/IR/Module.h>

using namespace llvm;

namespace weftc {
namespace {

Value *convert(IRBuilder<> &builder, Value *value, Type *type) {
  if (value->getType() == type) return value;
  if (type->isTargetExtTy() && value->getType()->isTargetExtTy())
    return createOpaqueValue(builder, type, createOpaqueBits(builder, value));
  if (type->isTargetExtTy())
    return createOpaqueValue(builder, type, builder.CreatePtrToInt(value, builder.getInt64Ty()));
  if (value->getType()->isTargetExtTy()) return builder.CreateIntToPtr(createOpaqueBits(builder, value), type);
  return type->isPointerTy() ? builder.CreateAddrSpaceCast(value, type) : builder.CreateZExtOrTrunc(value, type);
}

Value *callConverting(IRBuilder<> &builder, Function &callee, ArrayRef<Value *> given) {
  SmallVector<Value *> arguments;
  for (auto [value, parameter] : zip_equal(given, callee.args()))
    arguments.push_back(convert(builder, value, parameter.getType()));
  CallInst *call = builder.CreateCall(&callee, arguments);
  call->setCallingConv(callee.getCallingConv());
  return call;
}

/// The translator mangles a strided copy by the widths that its count and stride happen to have.
std::string libraryName(StringRef name) {
  constexpr StringRef event = "9ocl_event";
  if (!name.contains("async_work_group_strided_copy") || !name.consume_back(event)) return name.str();
  return (name.drop_back(2) + "mm" + event).str();
}

void adaptCalls(Function &declared) {
  std::string name = libraryName(declared.getName());
  FunctionType *type = builtinType(name, declared.getContext());
  if (!type || type == declared.getFunctionType()) return;
  declared.setName("");
  auto &builtin = *cast<Function>(declared.getParent()->getOrInsertFunction(name, type).getCallee());
  builtin.setCallingConv(CallingConv::SPIR_FUNC);
  for (User *user : make_early_inc_range(declared.users())) {
    auto &call = *cast<CallInst>(user);
    IRBuilder<> builder(&call);
    Value *result = callConverting(builder, builtin, SmallVector<Value *>(call.args()));
    replaceAndErase(call, convert(builder, result, call.getType()));
  }
  declared.eraseFromParent();
}

} // namespace

void restoreOpaqueTypes(Module &module) {
  for (Function *function : to_vector(make_pointer_range(module)))
    if (function->isDeclaration() && function->getName().contains("ocl_")) adaptCalls(*function);
}

} // namespace weftc
