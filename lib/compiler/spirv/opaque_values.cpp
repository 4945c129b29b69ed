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

Type *parameterType(const Argument &argument) {
  MDNode *names = argument.getParent()->getMetadata("kernel_arg_base_type");
  StringRef name = cast<MDString>(names->getOperand(argument.getArgNo()))->getString();
  if (name == "sampler_t") return TargetExtType::get(argument.getContext(), "spirv.Sampler");
  bool isImage = name.starts_with("image") && name.ends_with("_t");
  return isImage ? TargetExtType::get(argument.getContext(), "spirv.Image") : argument.getType();
}

/// The function stays as it is, since other kernels may call it.
void wrapKernel(Function &body) {
  SmallVector<Type *> parameters;
  for (const Argument &argument : body.args()) parameters.push_back(parameterType(argument));
  FunctionType *type = FunctionType::get(body.getReturnType(), parameters, false);
  if (type == body.getFunctionType()) return;

  Function &kernel = *Function::Create(type, body.getLinkage());
  body.getParent()->getFunctionList().insert(body.getIterator(), &kernel);
  kernel.takeName(&body);
  kernel.copyAttributesFrom(&body);
  kernel.copyMetadata(&body, 0);
  body.setLinkage(GlobalValue::InternalLinkage);
  for (Argument &argument : kernel.args())
    if (argument.getType()->isTargetExtTy())
      kernel.setAttributes(kernel.getAttributes().removeParamAttributes(kernel.getContext(), argument.getArgNo()));

  IRBuilder<> builder(BasicBlock::Create(kernel.getContext(), "", &kernel));
  callConverting(builder, body, to_vector_of<Value *>(make_pointer_range(kernel.args())));
  builder.CreateRetVoid();
}

} // namespace

void restoreOpaqueTypes(Module &module) {
  for (Function *function : to_vector(make_pointer_range(module))) {
    if (function->isDeclaration()) {
      if (function->getName().contains("ocl_")) adaptCalls(*function);
      continue;
    }
    lowerCalls(*function, "__translate_sampler_initializer", [](IRBuilder<> &builder, CallInst &call) {
      return builder.CreateIntToPtr(builder.CreateZExt(call.getArgOperand(0), builder.getInt64Ty()), call.getType());
    });
    if (function->getCallingConv() == CallingConv::SPIR_KERNEL) wrapKernel(*function);
  }
}

} // namespace weftc
