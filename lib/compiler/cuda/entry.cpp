#include "compiler/cuda/entry.h"

#include "compiler/common/compile_error.h"
#include "compiler/common/gpu_ids.h"
#include "compiler/common/ir.h"
#include "compiler/common/kernel_layout.h"
#include "compiler/common/opaque_types.h"
#include "compiler/common/textures.h"
#include "compiler/cuda/shared_memory.h"

#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;
using weft::abi::GpuLaunch;

namespace weftc {
namespace {

bool isLocalPointer(const Type *type) { return type->isPointerTy() && type->getPointerAddressSpace() == LocalSpace; }

/// Vectors and structures pass as bytes, whose size the code generator cannot see otherwise than the host.
bool passesAsBytes(const Argument &argument) { return argument.hasByValAttr() || argument.getType()->isVectorTy(); }

Function &declareEntry(Function &kernel, ArrayRef<ArgumentSlot> slots, size_t textures) {
  LLVMContext &context = kernel.getContext();
  SmallVector<Type *> types;
  SmallVector<AttributeSet> attributes;
  auto addBytes = [&](uint64_t size) {
    AttrBuilder bytes(context);
    bytes.addByValAttr(ArrayType::get(Type::getInt8Ty(context), size)).addAlignmentAttr(MinAlign(size, 8));
    types.push_back(PointerType::getUnqual(context));
    attributes.push_back(AttributeSet::get(context, bytes));
  };
  addBytes(sizeof(GpuLaunch));
  for (auto [argument, slot] : zip_equal(kernel.args(), slots)) {
    if (slot.size == 0) continue;
    Type *type = argument.getType();
    if (passesAsBytes(argument)) {
      addBytes(slot.size);
    } else {
      types.push_back(type->isTargetExtTy() || isLocalPointer(type) ? Type::getInt64Ty(context) : type);
      attributes.emplace_back();
    }
  }
  types.append(textures, Type::getInt64Ty(context));
  Function &entry =
      *Function::Create(FunctionType::get(Type::getVoidTy(context), types, false), GlobalValue::ExternalLinkage,
                        weft::abi::cudaEntryName(kernel.getName()), kernel.getParent());
  entry.setAttributes(AttributeList::get(context, {}, {}, attributes));
  entry.setCallingConv(CallingConv::PTX_Kernel);
  entry.setDoesNotThrow();
  entry.setConvergent();
  return entry;
}

SmallVector<Value *> passArguments(IRBuilder<> &builder, Function &kernel, Function &entry,
                                   ArrayRef<ArgumentSlot> slots, ArrayRef<uint16_t> tags) {
  SmallVector<Value *> values;
  Argument *next = entry.arg_begin() + 1;
  for (auto [argument, slot] : zip_equal(kernel.args(), slots)) {
    Argument *parameter = slot.size ? next++ : nullptr;
    Type *type = argument.getType();
    if (argument.hasByValAttr()) {
      AllocaInst *copy = builder.CreateAlloca(argument.getParamByValType());
      copy->setAlignment(std::max(copy->getAlign(), argument.getParamAlign().valueOrOne()));
      if (parameter) builder.CreateMemCpy(copy, copy->getAlign(), parameter, parameter->getParamAlign(), slot.size);
      argument.removeAttr(Attribute::ByVal);
      values.push_back(copy);
    } else if (passesAsBytes(argument)) {
      values.push_back(builder.CreateAlignedLoad(type, parameter, parameter->getParamAlign()));
    } else if (isLocalPointer(type)) {
      values.push_back(localArgument(builder, parameter));
    } else if (type->isTargetExtTy()) {
      values.push_back(createOpaqueArgument(builder, type, parameter, tags.empty() ? 0 : tags.consume_front()));
    } else {
      values.push_back(parameter);
    }
  }
  return values;
}

Value *fetchFromTexture(IRBuilder<> &builder, Value *texture, Value *coordinate) {
  const bool isVolume = lengthOf(coordinate) == 4;
  SmallVector<Value *> operands{texture};
  for (uint64_t axis = 0; axis < (isVolume ? 3 : 2); ++axis)
    operands.push_back(builder.CreateExtractElement(coordinate, axis));
  CallInst *fetch = builder.CreateIntrinsic(
      isVolume ? Intrinsic::nvvm_tex_unified_3d_v4f32_f32 : Intrinsic::nvvm_tex_unified_2d_v4f32_f32, operands);
  // No kernel writes an image that it samples.
  fetch->setDoesNotAccessMemory();
  Value *channels = PoisonValue::get(FixedVectorType::get(builder.getFloatTy(), 4));
  for (unsigned index = 0; index < 4; ++index)
    channels = builder.CreateInsertElement(channels, builder.CreateExtractValue(fetch, index), index);
  return channels;
}

Value *readSpecialRegister(IRBuilder<> &builder, GpuIds::Register which, unsigned axis) {
  using namespace Intrinsic;
  constexpr ID registers[][3] = {
      {nvvm_read_ptx_sreg_tid_x, nvvm_read_ptx_sreg_tid_y, nvvm_read_ptx_sreg_tid_z},
      {nvvm_read_ptx_sreg_ntid_x, nvvm_read_ptx_sreg_ntid_y, nvvm_read_ptx_sreg_ntid_z},
      {nvvm_read_ptx_sreg_ctaid_x, nvvm_read_ptx_sreg_ctaid_y, nvvm_read_ptx_sreg_ctaid_z},
      {nvvm_read_ptx_sreg_nctaid_x, nvvm_read_ptx_sreg_nctaid_y, nvvm_read_ptx_sreg_nctaid_z}};
  return builder.CreateIntrinsic(registers[to_underlying(which)][axis], {});
}

bool isOnlyRead(Argument &buffer) {
  SetVector<Value *> pointers;
  pointers.insert(&buffer);
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows.
  for (size_t next = 0; next < pointers.size(); next++)
    for (User *user : pointers[next]->users()) {
      auto *load = dyn_cast<LoadInst>(user);
      if (isa<GetElementPtrInst, PHINode, SelectInst, AddrSpaceCastInst>(user))
        pointers.insert(user);
      else if (!load || !load->isSimple())
        return false;
    }
  return true;
}

} // namespace

Function &createCudaEntry(Function &kernel, const weft::Specialization &specialization, size_t textures) {
  SmallVector<ArgumentSlot> slots = argumentSlots(kernel);
  Function &entry = declareEntry(kernel, slots, textures);
  if (const auto &[x, y, z] = specialization.localSize; x != 0)
    entry.addFnAttr("nvvm.reqntid", (Twine(x) + "," + Twine(y) + "," + Twine(z)).str());
  // ptxas otherwise saves registers so that more blocks fit, and starts fewer loads early.
  if (specialization.fewItems && specialization.localSize[0]) entry.addFnAttr("nvvm.minctasm", "1");
  IRBuilder<> builder(BasicBlock::Create(kernel.getContext(), "", &entry));
  CallInst *call = builder.CreateCall(&kernel, passArguments(builder, kernel, entry, slots, specialization.tags));
  call->setCallingConv(kernel.getCallingConv());
  builder.CreateRetVoid();
  InlineFunctionInfo info;
  if (!InlineFunction(*call, info).isSuccess()) throw InternalError("cannot inline the kernel");
  kernel.eraseFromParent();
  lowerTextureReads(entry, textures, [&](IRBuilder<> &here, size_t texture, Value *coordinate) {
    return fetchFromTexture(here, entry.getArg(entry.arg_size() - textures + texture), coordinate);
  });
  return entry;
}

Value *loadCudaLaunchField(IRBuilderBase &builder, Type *type, size_t offset) {
  Value *launch = builder.GetInsertBlock()->getParent()->getArg(0);
  return builder.CreateAlignedLoad(type, builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(), launch, offset),
                                   Align(8));
}

void lowerThreadIds(Function &entry, const weft::Specialization &specialization) {
  auto field = [](IRBuilder<> &builder, size_t offset) {
    return loadCudaLaunchField(builder, builder.getInt64Ty(), offset);
  };
  lowerGpuIds(entry, specialization, {readSpecialRegister, field, weft::abi::warpSize});
}

void markDistinctBuffers(Function &entry) {
  bool communicates = false;
  for (Instruction &instruction : instructions(entry)) {
    // Such a pointer could lead into any buffer.
    if (isa<IntToPtrInst, LoadInst>(instruction) && instruction.getType()->isPointerTy()) return;
    auto *call = dyn_cast<CallInst>(&instruction);
    communicates |= instruction.isAtomic() || instruction.isVolatile() ||
                    (call && call->isConvergent() && call->mayWriteToMemory());
  }
  // `noalias` would also tell LLVM that no other work-item writes the buffer at a barrier.
  for (Argument &parameter : entry.args())
    if (parameter.getType()->isPointerTy() && !parameter.hasByValAttr() && (!communicates || isOnlyRead(parameter)))
      parameter.addAttr(Attribute::NoAlias);
}

} // namespace weftc
