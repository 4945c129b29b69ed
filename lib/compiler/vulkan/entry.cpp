#include "compiler/vulkan/entry.h"

#include "binary/vulkan_abi.h"
#include "compiler/common/compile_error.h"
#include "compiler/common/gpu_ids.h"
#include "compiler/common/ir.h"
#include "compiler/common/kernel_layout.h"
#include "compiler/common/opaque_types.h"
#include "compiler/common/print_arguments.h"
#include "compiler/common/program_variables.h"
#include "compiler/vulkan/primitives.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;
using weft::abi::GpuLaunch;
using weft::abi::VulkanLaunch;

namespace weftc {
namespace {

constexpr StringRef blockName = "weft$block";

GlobalVariable &declareVariable(Module &module, StringRef name, AddressSpace space) {
  if (GlobalVariable *known = module.getNamedGlobal(name)) return *known;
  auto *variable =
      new GlobalVariable(module, ArrayType::get(Type::getInt8Ty(module.getContext()), 0), space == ConstantSpace,
                         GlobalValue::ExternalLinkage, nullptr, name, nullptr, GlobalValue::NotThreadLocal, space);
  variable->setAlignment(Align(space == LocalSpace ? weft::abi::alignment : 8));
  return *variable;
}

Value *inBlock(IRBuilderBase &builder, uint64_t offset) {
  return builder.CreateConstGEP1_64(
      builder.getInt8Ty(), &declareVariable(*builder.GetInsertBlock()->getModule(), blockName, ConstantSpace), offset);
}

Value *inLocalMemory(IRBuilderBase &builder, Value *offset) {
  return builder.CreatePtrAdd(&declareVariable(*builder.GetInsertBlock()->getModule(), localOriginName, LocalSpace),
                              offset);
}

Value *loadArgument(IRBuilder<> &builder, Argument &argument, ArgumentSlot slot, ArrayRef<uint16_t> &tags) {
  const uint64_t offset = sizeof(VulkanLaunch) + slot.offset;
  Value *place = inBlock(builder, offset);
  const Align align = commonAlignment(Align(8), offset);
  Type *type = argument.getType();
  if (argument.hasByValAttr()) {
    AllocaInst *copy = builder.CreateAlloca(argument.getParamByValType());
    copy->setAlignment(std::max(copy->getAlign(), argument.getParamAlign().valueOrOne()));
    builder.CreateMemCpy(copy, copy->getAlign(), place, align, slot.size);
    argument.removeAttr(Attribute::ByVal);
    return copy;
  }
  auto load = [&](Type *as) { return builder.CreateAlignedLoad(as, place, align); };
  if (type->isPointerTy() && type->getPointerAddressSpace() == LocalSpace)
    return inLocalMemory(builder, builder.CreateZExt(load(builder.getInt32Ty()), builder.getInt64Ty()));
  if (!type->isTargetExtTy()) return load(type);
  return createOpaqueArgument(builder, type, load(builder.getInt64Ty()), tags.empty() ? 0 : tags.consume_front());
}

/// An image's format takes the top bits of its address, which some GPUs want to be copies of the bit below.
void extendImageAddresses(Function &entry) {
  constexpr unsigned spare = 64 - weft::abi::imageTagShift;
  markImageDescriptors(entry);
  for (IntToPtrInst *pointer : instructionsOf<IntToPtrInst>(entry))
    if (IRBuilder<> builder(pointer); pointer->hasMetadata(LLVMContext::MD_dereferenceable))
      pointer->setOperand(0, builder.CreateAShr(builder.CreateShl(pointer->getOperand(0), spare), spare));
}

Value *readInput(IRBuilder<> &builder, GpuIds::Register which, unsigned axis) {
  constexpr std::array inputs{spv::BuiltInLocalInvocationId, spv::BuiltInWorkgroupSize, spv::BuiltInWorkgroupId,
                              spv::BuiltInNumWorkgroups};
  const ShaderOperation input{ShaderOperation::Kind::Input, inputs.at(to_underlying(which))};
  return builder.CreateExtractElement(input.create(builder, FixedVectorType::get(builder.getInt32Ty(), 3)), axis);
}

/// The bytes from `offset` on, out of the pushed words that hold them.
Value *readPushed(IRBuilder<> &builder, uint64_t offset, uint64_t size, std::vector<uint32_t> &pushed) {
  Type *type = builder.getIntNTy(size * 8);
  Value *result = nullptr;
  for (uint32_t word = offset / 4; word * 4 < offset + size; ++word) {
    const uint32_t index = find(pushed, word) - pushed.begin();
    if (index == pushed.size()) pushed.push_back(word);
    Value *bits = ShaderOperation{ShaderOperation::Kind::Pushed, index}.create(builder, builder.getInt32Ty());
    result = result ? builder.CreateOr(
                          result, builder.CreateShl(builder.CreateZExtOrTrunc(bits, type), (word * 4 - offset) * 8))
                    : builder.CreateZExtOrTrunc(builder.CreateLShr(bits, offset % 4 * 8), type);
  }
  return result;
}

} // namespace

Function &createVulkanEntry(Function &kernel, const weft::Specialization &specialization, uint32_t subGroupSize,
                            weft::KernelCode &code) {
  LLVMContext &context = kernel.getContext();
  Function &entry = *Function::Create(FunctionType::get(Type::getVoidTy(context), false), GlobalValue::ExternalLinkage,
                                      "weft$entry", kernel.getParent());
  entry.setConvergent();
  entry.setSubprogram(kernel.getSubprogram());
  kernel.setSubprogram(nullptr);
  IRBuilder<> builder(BasicBlock::Create(context, "", &entry));
  ArrayRef<uint16_t> tags = specialization.tags;
  SmallVector<Value *> arguments;
  for (auto [argument, slot] : zip_equal(kernel.args(), argumentSlots(kernel))) {
    arguments.push_back(loadArgument(builder, argument, slot, tags));
    // `restrict` speaks of one work-item's pointers; behind a barrier are the other work-items.
    argument.removeAttr(Attribute::NoAlias);
  }
  CallInst *call = builder.CreateCall(&kernel, arguments);
  call->setCallingConv(kernel.getCallingConv());
  builder.CreateRetVoid();
  InlineFunctionInfo info;
  if (!InlineFunction(*call, info).isSuccess()) throw InternalError("cannot inline the kernel");
  kernel.eraseFromParent();
  for (CallInst *barrier : callsTo(entry, "__weft_barrier")) barrier->setAAMetadata(AAMDNodes());

  extendImageAddresses(entry);
  lowerOpaqueTypes(entry);
  placeProgramVariables(entry, [](IRBuilderBase &here, Type *pointer) {
    return loadBlockField(here, pointer, offsetof(GpuLaunch, globals));
  });
  lowerCalls(entry, "__weft_group_exchange", [&](IRBuilder<> &here, CallInst &slots) {
    code.scratchPerItem = sizeof(uint64_t);
    moveToLocalMemory(slots);
    return inLocalMemory(here, loadBlockField(here, here.getInt64Ty(), offsetof(VulkanLaunch, exchange)));
  });
  lowerPrintCallsToRecords(entry, [](IRBuilderBase &here) {
    return loadBlockField(here, here.getPtrTy(GlobalSpace), offsetof(GpuLaunch, printRecords));
  });
  auto field = [](IRBuilder<> &here, size_t offset) { return loadBlockField(here, here.getInt64Ty(), offset); };
  lowerGpuIds(entry, specialization, {readInput, field, subGroupSize});
  return entry;
}

Value *loadBlockField(IRBuilderBase &builder, Type *type, size_t offset) {
  return builder.CreateAlignedLoad(type, inBlock(builder, offset), Align(8));
}

void pushLaunchWords(Function &entry, weft::Shader &shader) {
  GlobalVariable *block = entry.getParent()->getNamedGlobal(blockName);
  if (!block) return;
  const DataLayout &layout = entry.getDataLayout();
  // Two words are kept for the address of the rest.
  constexpr uint32_t room = weft::abi::pushConstantWords - 2;
  for (LoadInst *load : instructionsOf<LoadInst>(entry)) {
    int64_t offset = 0;
    const uint64_t size = layout.getTypeStoreSize(load->getType());
    if (GetPointerBaseWithConstantOffset(load->getPointerOperand(), offset, layout) != block || offset < 0 ||
        size > 8 || load->getType()->isVectorTy() || size * 8 != layout.getTypeSizeInBits(load->getType()))
      continue;
    const auto missing = count_if(seq<uint32_t>(offset / 4, divideCeil(offset + size, 4)),
                                  [&](uint32_t word) { return !is_contained(shader.pushedWords, word); });
    if (shader.pushedWords.size() + missing > room) continue;
    IRBuilder<> builder(load);
    replaceAndErase(
        *load, builder.CreateBitOrPointerCast(readPushed(builder, offset, size, shader.pushedWords), load->getType()));
  }
  block->removeDeadConstantUsers();
  if (!block->use_empty()) {
    IRBuilder<> builder(&*entry.front().getFirstNonPHIOrDbgOrAlloca());
    Value *address = readPushed(builder, offsetof(VulkanLaunch, self), 8, shader.pushedWords);
    replaceVariable(*block, builder.CreateIntToPtr(address, block->getType()), entry);
  }
  block->eraseFromParent();
}

} // namespace weftc
