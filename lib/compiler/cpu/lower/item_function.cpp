#include "compiler/cpu/lower/item_function.h"

#include "compiler/common/buffer_facts.h"
#include "compiler/common/compile_error.h"
#include "compiler/common/ir.h"
#include "compiler/common/kernel_layout.h"
#include "compiler/common/opaque_types.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/ConstantRange.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

namespace weftc {
namespace {

/// A driver that regroups work-items stays below this in each dimension, and in all.
constexpr uint64_t maxGroupSize = uint64_t{1} << 30;

FunctionType *itemType(LLVMContext &context) {
  SmallVector<Type *> parameters(ParameterCount, Type::getInt32Ty(context));
  std::fill_n(parameters.begin(), GroupParameter, PointerType::getUnqual(context));
  parameters[LocalParameter] = PointerType::get(context, LocalSpace);
  std::fill_n(parameters.begin() + GroupParameter, 3, Type::getInt64Ty(context));
  return FunctionType::get(Type::getInt1Ty(context), parameters, false);
}

void describeParameters(Function &item, const ItemSpace &space) {
  auto within = [&](unsigned parameter, uint64_t first, uint64_t end) {
    unsigned bits = item.getArg(parameter)->getType()->getIntegerBitWidth();
    item.addParamAttr(parameter, Attribute::get(item.getContext(), Attribute::Range,
                                                ConstantRange(APInt(bits, first), APInt(bits, end))));
  };
  for (Argument &parameter : item.args()) parameter.addAttr(Attribute::NoUndef);
  item.addDereferenceableParamAttr(LaunchParameter, sizeof(weft::abi::Launch));
  item.addParamAttr(LaunchParameter, Attribute::getWithAlignment(item.getContext(), Align(8)));
  IRBuilder<> folder(item.getContext());
  for (unsigned dimension = 0; dimension < 3; dimension++) {
    uint64_t extent = maxGroupSize;
    if (space.isSizeKnown())
      extent = cast<ConstantInt>(space.extents(folder, space.sizes(item))[dimension])->getZExtValue();
    within(IdParameter + dimension, 0, extent);
    within(SizeParameter + dimension, 1, maxGroupSize);
    if (space.specialization.smallIds) within(GroupParameter + dimension, 0, weft::smallIdLimit);
  }
}

SmallVector<Value *> loadArguments(IRBuilder<> &builder, Function &kernel, Function &item, ArrayRef<uint16_t> tags) {
  SmallVector<ArgumentSlot> slots = argumentSlots(kernel);
  if (slots.empty()) return {};
  LLVMContext &context = builder.getContext();
  LoadInst *block = loadLaunchField(builder, builder.getPtrTy(), offsetof(weft::abi::Launch, arguments));
  block->setMetadata(
      LLVMContext::MD_dereferenceable,
      MDNode::get(context, ConstantAsMetadata::get(builder.getInt64(slots.back().offset + slots.back().size))));
  auto load = [&](Type *type, Value *address) {
    LoadInst *value = builder.CreateAlignedLoad(type, address, Align(1));
    value->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(context, {}));
    return value;
  };

  SmallVector<Value *> values;
  for (auto [argument, slot] : zip_equal(kernel.args(), slots)) {
    Value *address = builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(), block, slot.offset);
    if (argument.hasByValAttr()) {
      AllocaInst *copy = builder.CreateAlloca(argument.getParamByValType());
      copy->setAlignment(std::max(copy->getAlign(), argument.getParamAlign().valueOrOne()));
      builder.CreateMemCpy(copy, copy->getAlign(), address, Align(1), slot.size);
      argument.removeAttr(Attribute::ByVal);
      values.push_back(copy);
    } else if (argument.getType() == builder.getPtrTy(LocalSpace)) {
      values.push_back(builder.CreateInBoundsPtrAdd(item.getArg(LocalParameter), load(builder.getInt64Ty(), address)));
    } else if (argument.getType()->isTargetExtTy()) {
      const bool isTagged = isImage(*argument.getType()) || isSampler(*argument.getType());
      uint16_t tag = tags.empty() || !isTagged ? 0 : tags.consume_front();
      values.push_back(createOpaqueArgument(builder, argument.getType(), load(builder.getInt64Ty(), address), tag));
    } else {
      values.push_back(load(argument.getType(), address));
    }
  }
  return values;
}

} // namespace

ItemSpace ItemSpace::along(unsigned dimension) const {
  ItemSpace turned = *this;
  turned.axis = dimension;
  return turned;
}

ItemSpace ItemSpace::withPairedRows() const {
  ItemSpace wider = *this;
  wider.pairsRows = true;
  wider.lanes *= 2;
  return wider;
}

unsigned ItemSpace::knownExtent(unsigned loop) const {
  auto size = specialization.localSize;
  std::swap(size[0], size[axis]);
  if (pairsRows) size = {size[0] * 2, size[1] / 2, size[2]};
  if (!folded) return size[loop];
  return loop == 0 ? size[0] * size[1] * size[2] : 1;
}

Triplet ItemSpace::sizes(Function &item) const {
  Triplet result;
  for (unsigned dimension = 0; dimension < 3; dimension++) {
    Value *parameter = item.getArg(SizeParameter + dimension);
    result[dimension] =
        isSizeKnown() ? ConstantInt::get(parameter->getType(), specialization.localSize[dimension]) : parameter;
  }
  if (mergedWidth) result[1] = result[2] = ConstantInt::get(result[0]->getType(), 1);
  return result;
}

Triplet ItemSpace::extents(IRBuilderBase &builder, const Triplet &sizes) const {
  Triplet ordered = sizes;
  std::swap(ordered[0], ordered[axis]);
  if (pairsRows) return {builder.CreateShl(sizes[0], 1), builder.CreateLShr(sizes[1], 1), sizes[2]};
  if (!folded) return ordered;
  return {builder.CreateNSWMul(builder.CreateNSWMul(sizes[0], sizes[1]), sizes[2]), builder.getInt32(1),
          builder.getInt32(1)};
}

Value *ItemSpace::linearId(IRBuilderBase &builder, Function &item) const {
  if (folded) return item.getArg(IdParameter);
  Triplet size = sizes(item);
  Value *id = item.getArg(IdParameter + 2);
  for (unsigned dimension : {1, 0})
    id = builder.CreateAdd(builder.CreateMul(id, size[dimension], "", true, true), item.getArg(IdParameter + dimension),
                           "", true, true);
  return id;
}

Value *carriedSlot(IRBuilderBase &builder, uint64_t index) {
  Value *slots = builder.GetInsertBlock()->getParent()->getArg(CarriedParameter);
  return index ? builder.CreateConstInBoundsGEP1_64(builder.getInt64Ty(), slots, index) : slots;
}

ScratchUsers groupScratchUsers(IRBuilderBase &builder, const ItemSpace &space) {
  Function &function = *builder.GetInsertBlock()->getParent();
  Triplet sizes = space.sizes(function);
  Value *items = builder.CreateMul(builder.CreateMul(sizes[0], sizes[1]), sizes[2]);
  // The padding keeps vectors aligned, and arrays from falling into the same cache sets.
  Value *padded = builder.CreateAnd(builder.CreateAdd(items, builder.getInt32(weft::abi::scratchPadding - 1)), -16U);
  return {function.getArg(ScratchParameter), padded, space.linearId(builder, function), space.lanes > 1};
}

Function &createItemFunction(Function &kernel, const ItemSpace &space) {
  Function &item =
      *Function::Create(itemType(kernel.getContext()), GlobalValue::InternalLinkage, "item", kernel.getParent());
  describeParameters(item, space);
  recordBufferFacts(item, space.specialization);
  IRBuilder<> builder(BasicBlock::Create(kernel.getContext(), "", &item));
  CallInst *call = builder.CreateCall(&kernel, loadArguments(builder, kernel, item, space.specialization.tags));
  call->setCallingConv(kernel.getCallingConv());
  builder.CreateRet(builder.getTrue());
  InlineFunctionInfo info;
  if (!InlineFunction(*call, info).isSuccess()) throw InternalError("cannot inline the kernel");
  kernel.eraseFromParent();
  return item;
}

LoadInst *loadLaunchField(IRBuilderBase &builder, Type *type, size_t offset, unsigned index) {
  Value *launch = builder.GetInsertBlock()->getParent()->getArg(LaunchParameter);
  LoadInst *field = builder.CreateAlignedLoad(
      type, builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(), launch, offset + index * 8), Align(8));
  for (unsigned kind : {LLVMContext::MD_invariant_load, LLVMContext::MD_noundef})
    field->setMetadata(kind, MDNode::get(builder.getContext(), {}));
  return field;
}

void loadArgumentBlockOnce(Function &entry) {
  LoadInst *block = nullptr;
  for (LoadInst *load : instructionsOf<LoadInst>(entry)) {
    int64_t offset = 0;
    Value *base = GetPointerBaseWithConstantOffset(load->getPointerOperand(), offset, entry.getDataLayout());
    if (base != entry.getArg(LaunchParameter) || offset != offsetof(weft::abi::Launch, arguments)) continue;
    IRBuilder<> builder(&entry.front(), entry.front().getFirstNonPHIOrDbgOrAlloca());
    if (!block) block = loadLaunchField(builder, load->getType(), offset);
    block->copyMetadata(*load, LLVMContext::MD_dereferenceable);
    replaceAndErase(*load, block);
  }
}

SmallVector<Divergence::Seed> idSeeds(Function &item) {
  return {{item.getArg(IdParameter), OnX}, {item.getArg(IdParameter + 1), OnY}, {item.getArg(IdParameter + 2), OnY}};
}

} // namespace weftc
