#include "compiler/vulkan/primitives.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace weftc {
namespace {

/// The literals are part of the callee, so that no pass can turn them into variables.
constexpr StringRef literalsMetadata = "weft.shader";

} // namespace

CallInst *ShaderOperation::create(IRBuilderBase &builder, Type *result, ArrayRef<Value *> operands) const {
  auto *type = FunctionType::get(result, map_to_vector(operands, [](Value *one) { return one->getType(); }), false);
  const auto literals = std::bit_cast<std::array<uint32_t, sizeof *this / 4>>(*this);
  std::string name;
  raw_string_ostream stream(name);
  interleave(literals, stream << "shader.", ".");
  stream << '.' << *type;

  Module &module = *builder.GetInsertBlock()->getModule();
  Function *callee = module.getFunction(name);
  if (!callee) {
    callee = Function::Create(type, GlobalValue::ExternalLinkage, name, module);
    Constant *numbers = ConstantDataArray::get(module.getContext(), ArrayRef(literals));
    callee->setMetadata(literalsMetadata, MDNode::get(module.getContext(), ConstantAsMetadata::get(numbers)));
    callee->setDoesNotThrow();
    callee->setWillReturn();
    if (kind == Kind::Group) callee->setConvergent();
    if (kind == Kind::Access && code == spv::OpLoad && !(memoryAccess & spv::MemoryAccessVolatileMask))
      callee->setOnlyReadsMemory();
    if (kind < Kind::Group) callee->setDoesNotAccessMemory(), callee->setSpeculatable();
  }
  return builder.CreateCall(callee, operands);
}

std::optional<ShaderOperation> ShaderOperation::of(const CallInst &call) {
  const MDNode *node = call.getCalledFunction() ? call.getCalledFunction()->getMetadata(literalsMetadata) : nullptr;
  if (!node) return std::nullopt;
  auto literal = [&](unsigned index) -> uint32_t {
    return cast<ConstantInt>(mdconst::extract<Constant>(node->getOperand(0))->getAggregateElement(index))
        ->getZExtValue();
  };
  return ShaderOperation{static_cast<Kind>(literal(0)), literal(1), literal(2), literal(3), literal(4)};
}

Value *createExtended(IRBuilderBase &builder, GLSLstd450 instruction, ArrayRef<Value *> operands) {
  return ShaderOperation{ShaderOperation::Kind::Extended, instruction}.create(builder, operands[0]->getType(),
                                                                              operands);
}

Value *callLibrary(IRBuilderBase &builder, StringRef name, Type *result, ArrayRef<Value *> arguments) {
  auto types = map_to_vector(arguments, [](Value *one) { return one->getType(); });
  const char letter = types[0]->isDoubleTy() ? 'd' : types[0]->isFloatTy() ? 'f' : 'j';
  FunctionCallee callee = builder.GetInsertBlock()->getModule()->getOrInsertFunction(
      ("_Z" + Twine(name.size()) + name + std::string(arguments.size(), letter)).str(),
      FunctionType::get(result, types, false));
  cast<Function>(callee.getCallee())->setCallingConv(CallingConv::SPIR_FUNC);
  CallInst *call = builder.CreateCall(callee, arguments);
  call->setCallingConv(CallingConv::SPIR_FUNC);
  return call;
}

Value *semanticsFor(IRBuilderBase &builder, AtomicOrdering order) {
  using namespace spv;
  const bool acquires = isAcquireOrStronger(order), releases = isReleaseOrStronger(order);
  if (!acquires && !releases) return builder.getInt32(0);
  const uint32_t ordering = !releases   ? MemorySemanticsAcquireMask
                            : !acquires ? MemorySemanticsReleaseMask
                                        : MemorySemanticsAcquireReleaseMask;
  return builder.getInt32(ordering | MemorySemanticsUniformMemoryMask | MemorySemanticsWorkgroupMemoryMask |
                          (acquires ? MemorySemanticsMakeVisibleMask : 0U) |
                          (releases ? MemorySemanticsMakeAvailableMask : 0U));
}

} // namespace weftc
