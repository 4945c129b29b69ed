#include "compiler/spirv/translated_calls.h"

#include "compiler/common/builtin_library.h"
#include "compiler/common/ir.h"
#include "compiler/common/opaque_types.h"

#include <llvm/IR/Module.h>
#include <llvm/Support/Regex.h>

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

/// SPV_KHR_uniform_group_instructions adds operations that OpenCL C has only among its non-uniform sub-group functions.
std::string groupFunctionName(StringRef name) {
  static const Regex added(
      "^_Z[0-9]+(sub|work)_group_(reduce|scan_..clusive)_(bitwise_)?(mul|(logical_)?(and|or|xor))(.+)$");
  SmallVector<StringRef> parts;
  if (!added.match(name, &parts)) return name.str();
  std::string plain =
      (parts[1] + (parts[1] == "sub" ? "_group_non_uniform_" : "_group_") + parts[2] + "_" + parts[4]).str();
  return ("_Z" + Twine(plain.size()) + plain + parts.back()).str();
}

/// A strided copy is mangled by the widths that its count and stride happen to have.
std::string libraryName(StringRef name) {
  constexpr StringRef event = "9ocl_event";
  if (!name.contains("async_work_group_strided_copy") || !name.consume_back(event)) return groupFunctionName(name);
  return (name.drop_back(2) + "mm" + event).str();
}

void adaptCalls(Function &declared) {
  std::string name = libraryName(declared.getName());
  if (name == declared.getName() && !StringRef(name).contains("ocl_") && !name.starts_with("__")) return;
  FunctionType *type = builtinType(name, declared.getContext());
  if (!type || (name == declared.getName() && type == declared.getFunctionType())) return;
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

void adaptBuiltinCalls(Module &module) {
  for (Function *function : to_vector(make_pointer_range(module)))
    if (function->isDeclaration()) adaptCalls(*function);
}

} // namespace weftc
