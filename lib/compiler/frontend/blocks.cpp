#include "compiler/frontend/blocks.h"

#include "binary/module.h"
#include "compiler/common/compile_error.h"
#include "compiler/common/ir.h"
#include "compiler/common/opaque_types.h"

#include <llvm/Analysis/MemoryBuiltins.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace weftc {
namespace {

constexpr StringRef blockInfix = "_block_invoke";

bool takesBlock(const Function *function) {
  return function &&
         (function->getName().starts_with(enqueuePrefix) || function->getName().starts_with("__get_kernel_"));
}

bool isPassedAsBlock(const Value &value) {
  return any_of(value.users(), [](const User *user) {
    if (const auto *call = dyn_cast<CallInst>(user)) return takesBlock(call->getCalledFunction());
    return isa<ConstantExpr, CastInst>(user) && isPassedAsBlock(*user);
  });
}

/// Null if the instruction is sound.
Value *repairHandleUse(Instruction &step) {
  if (!isa<ICmpInst, BitCastInst>(step)) return nullptr;
  IRBuilder<> builder(&step);
  Value *first = step.getOperand(0);
  if (step.getType()->isTargetExtTy())
    return createOpaqueValue(builder, step.getType(), builder.CreateBitOrPointerCast(first, builder.getInt64Ty()));
  if (!first->getType()->isTargetExtTy()) return nullptr;
  Value *bits = createOpaqueBits(builder, first);
  if (isa<BitCastInst>(step)) return builder.CreateBitOrPointerCast(bits, step.getType());
  return builder.CreateICmp(cast<ICmpInst>(step).getPredicate(), bits, createOpaqueBits(builder, step.getOperand(1)));
}

Function &createBlockKernel(Function &body, Value *literal, size_t index) {
  LLVMContext &context = body.getContext();
  uint64_t bytes = 0;
  if (!getObjectSize(literal->stripPointerCasts(), bytes, body.getDataLayout(), nullptr))
    throw CompileError("the size of the block '" + body.getName() + "' is not known");
  SmallVector<Type *> parameters(body.getFunctionType()->params());
  parameters.front() = PointerType::getUnqual(context);
  Function &kernel =
      *Function::Create(FunctionType::get(Type::getVoidTy(context), parameters, false), GlobalValue::ExternalLinkage,
                        weft::blockKernelPrefix + Twine(index), body.getParent());
  kernel.setCallingConv(CallingConv::SPIR_KERNEL);
  kernel.addFnAttrs(AttrBuilder(context, body.getAttributes().getFnAttrs()));
  kernel.addParamAttrs(0,
                       AttrBuilder(context)
                           .addByValAttr(ArrayType::get(Type::getInt8Ty(context), bytes))
                           .addAlignmentAttr(literal->stripPointerCasts()->getPointerAlignment(body.getDataLayout())));

  IRBuilder<> builder(BasicBlock::Create(context, "", &kernel));
  auto arguments = to_vector_of<Value *>(make_pointer_range(kernel.args()));
  arguments.front() = builder.CreateAddrSpaceCast(arguments.front(), body.getArg(0)->getType());
  body.setCallingConv(CallingConv::SPIR_FUNC);
  builder.CreateCall(&body, arguments)->setCallingConv(CallingConv::SPIR_FUNC);
  builder.CreateRetVoid();
  return kernel;
}

} // namespace

const std::string_view nullValuesText = R"(
#ifdef CLK_NULL_EVENT
#undef CLK_NULL_EVENT
#undef CLK_NULL_QUEUE
#undef CLK_NULL_RESERVE_ID
#define CLK_NULL_EVENT __weft_opaque_event(ULONG_MAX)
#define CLK_NULL_QUEUE __weft_opaque_queue(0)
#define CLK_NULL_RESERVE_ID __weft_opaque_reservation(ULONG_MAX)
#endif
)";

bool isBlockKernel(const Function &function) {
  return function.getCallingConv() == CallingConv::SPIR_KERNEL && isPassedAsBlock(function);
}

void repairBlocksAndHandles(Module &module) {
  for (Function &function : module.getFunctionDefs()) {
    if (isBlockKernel(function)) function.setLinkage(GlobalValue::InternalLinkage);
    for (Instruction *step : instructionsOf<Instruction>(function))
      if (Value *repaired = repairHandleUse(*step)) replaceAndErase(*step, repaired);
  }
}

void addBlockKernels(Module &module, SmallVectorImpl<Function *> &kernels) {
  DenseMap<Function *, size_t> indices;
  for (Function &builtin : module) {
    if (!takesBlock(&builtin)) continue;
    for (User *call : builtin.users())
      for (Use &argument : cast<CallInst>(call)->args()) {
        auto *body = dyn_cast<Function>(argument->stripPointerCasts());
        if (!body) continue;
        auto [known, isNew] = indices.try_emplace(body, kernels.size());
        if (isNew) kernels.push_back(&createBlockKernel(*body, *std::next(&argument), kernels.size()));
        Constant *index = ConstantInt::get(Type::getInt64Ty(module.getContext()), known->second);
        argument = ConstantExpr::getIntToPtr(index, argument->getType());
      }
  }
  // A block holds the address of its code, but Clang makes every call directly.
  for (Function &function : module)
    if (function.getName().contains(blockInfix))
      function.replaceUsesWithIf(Constant::getNullValue(function.getType()),
                                 [](Use &use) { return !isa<CallInst>(use.getUser()); });
}

} // namespace weftc
