#include "compiler/vulkan/addresses.h"

#include "binary/vulkan_abi.h"
#include "compiler/common/kernel_layout.h"
#include "compiler/vulkan/entry.h"
#include "compiler/vulkan/refusal.h"

#include <llvm/Analysis/Utils/Local.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ReplaceConstant.h>

using namespace llvm;

namespace weftc {
namespace {

constexpr uint64_t tagOf(AddressSpace space) { return space == LocalSpace ? 0x4000'0001 : 0x4000'0002; }

Constant *taggedAddress(Type *pointer, AddressSpace space, uint64_t offset) {
  return ConstantExpr::getIntToPtr(
      ConstantInt::get(Type::getInt64Ty(pointer->getContext()), tagOf(space) << 32 | offset), pointer);
}

/// The kernel's constant variables, as one block of bytes.
class ConstantBlock {
public:
  ConstantBlock(Module &module, weft::Shader &shader) : layout_(module.getDataLayout()), shader_(shader) {
    for (GlobalVariable &variable : module.globals()) {
      if (variable.getAddressSpace() == LocalSpace || !variable.hasInitializer()) continue;
      const uint64_t offset = alignTo(shader.constants.size(), layout_.getPreferredAlign(&variable));
      offsets.insert({&variable, offset});
      shader.constants.resize(offset + std::max<uint64_t>(layout_.getTypeAllocSize(variable.getValueType()), 1));
    }
    for (auto [variable, offset] : offsets) {
      current_ = variable;
      write(variable->getInitializer(), offset);
    }
  }

  MapVector<GlobalVariable *, uint64_t> offsets;

private:
  void write(Constant *value, uint64_t offset) {
    Type *type = value->getType();
    if (value->isNullValue() || isa<UndefValue>(value)) return;
    if (auto *data = dyn_cast<ConstantDataSequential>(value))
      return void(copy(data->getRawDataValues(), &shader_.constants[offset]));
    if (type->isAggregateType() || type->isVectorTy()) {
      auto *structure = dyn_cast<StructType>(type);
      for (unsigned index = 0; Constant *element = value->getAggregateElement(index); ++index)
        write(element, offset + (structure ? layout_.getStructLayout(structure)->getElementOffset(index)
                                           : layout_.getTypeAllocSize(element->getType()) * index));
      return;
    }
    const APInt bits = isa<ConstantInt>(value)  ? cast<ConstantInt>(value)->getValue()
                       : isa<ConstantFP>(value) ? cast<ConstantFP>(value)->getValue().bitcastToAPInt()
                                                : relocate(value, offset);
    StoreIntToMemory(bits, reinterpret_cast<uint8_t *>(&shader_.constants[offset]), layout_.getTypeStoreSize(type));
  }

  APInt relocate(Constant *pointer, uint64_t place) {
    if (auto *cast = dyn_cast<PtrToIntOperator>(pointer)) pointer = llvm::cast<Constant>(cast->getPointerOperand());
    APInt offset(64, 0);
    auto *base =
        pointer->getType()->isPointerTy() ? pointer->stripAndAccumulateConstantOffsets(layout_, offset, true) : nullptr;
    if (base && Operator::getOpcode(base) == Instruction::IntToPtr)
      return cast<ConstantInt>(cast<User>(base)->getOperand(0))->getValue().zext(64) + offset;
    if (!offsets.contains(dyn_cast_or_null<GlobalVariable>(base)))
      refuseValue(*current_, "the constant '" + current_->getName() + "', which is computed from an address");
    shader_.relocations.push_back(place);
    return offset + offsets[cast<GlobalVariable>(base)];
  }

  const DataLayout &layout_;
  weft::Shader &shader_;
  const GlobalVariable *current_ = nullptr;
};

void lowerAddressTests(Function &entry) {
  for (auto [name, space] :
       {std::pair{"__to_global", GlobalSpace}, {"__to_local", LocalSpace}, {"__to_private", PrivateSpace}})
    lowerCalls(entry, name, [&](IRBuilder<> &builder, CallInst &call) {
      Value *pointer = call.getArgOperand(0);
      Value *isThere = space != GlobalSpace
                           ? pointsInto(builder, pointer, space)
                           : builder.CreateNot(builder.CreateOr(pointsInto(builder, pointer, LocalSpace),
                                                                pointsInto(builder, pointer, PrivateSpace)));
      return builder.CreateSelect(isThere, builder.CreateAddrSpaceCast(pointer, call.getType()),
                                  Constant::getNullValue(call.getType()));
    });
}

/// Null if the instruction computes nothing with pointers.
Value *computeAsInteger(Instruction &step) {
  IRBuilder<> builder(&step);
  Type *word = builder.getInt64Ty();
  auto operand = [&](unsigned index) { return builder.CreatePtrToInt(step.getOperand(index), word); };
  if (auto *test = dyn_cast<ICmpInst>(&step); test && test->getOperand(0)->getType()->isPointerTy())
    return builder.CreateICmp(test->getPredicate(), operand(0), operand(1));
  if (isa<PtrToAddrInst>(step)) return operand(0);
  if (!step.getType()->isPointerTy()) return nullptr;
  Value *address = nullptr;
  if (isa<GetElementPtrInst>(step)) {
    address = builder.CreateAdd(operand(0), emitGEPOffset(&builder, step.getDataLayout(), &step));
  } else if (isa<AddrSpaceCastInst>(step)) {
    address = operand(0);
  } else if (isa<SelectInst>(step)) {
    address = builder.CreateSelect(step.getOperand(0), operand(1), operand(2));
  } else if (isa<FreezeInst>(step)) {
    address = builder.CreateFreeze(operand(0));
  } else if (auto *phi = dyn_cast<PHINode>(&step)) {
    PHINode *twin = builder.CreatePHI(word, phi->getNumIncomingValues());
    for (auto [value, from] : zip(phi->incoming_values(), phi->blocks())) {
      const int known = twin->getBasicBlockIndex(from);
      twin->addIncoming(known >= 0 ? twin->getIncomingValue(known)
                                   : IRBuilder<>(from->getTerminator()).CreatePtrToInt(value, word),
                        from);
    }
    builder.SetInsertPoint(phi->getParent()->getFirstInsertionPt());
    address = twin;
  }
  return address ? builder.CreateIntToPtr(address, step.getType()) : nullptr;
}

} // namespace

uint64_t placeObjects(Function &entry, weft::Shader &shader, uint64_t maxPrivateBytes) {
  Module &module = *entry.getParent();
  const DataLayout &layout = module.getDataLayout();
  IRBuilder<> builder(&newEntryBlock(entry));
  for (auto [variable, offset] : ConstantBlock(module, shader).offsets) {
    Value *block = loadBlockField(builder, variable->getType(), offsetof(weft::abi::VulkanLaunch, constants));
    replaceVariable(*variable, builder.CreateConstGEP1_64(builder.getInt8Ty(), block, offset), entry);
  }
  uint64_t localBytes = 0, privateBytes = 0;
  for (GlobalVariable *variable : variablesIn(module, LocalSpace)) {
    const bool isOrigin = variable->getName() == localOriginName;
    const uint64_t offset = isOrigin ? 0 : std::exchange(localBytes, localBytes + localFootprint(*variable));
    replaceVariable(*variable, taggedAddress(variable->getType(), LocalSpace, offset), entry);
  }
  for (AllocaInst *array : instructionsOf<AllocaInst>(entry)) {
    const uint64_t offset = alignTo(privateBytes, std::max(array->getAlign(), Align(4)));
    privateBytes = offset + array->getAllocationSize(layout).value_or(TypeSize::getFixed(UINT32_MAX));
    if (privateBytes > maxPrivateBytes)
      refuseValue(*array, "private arrays of more than " + Twine(maxPrivateBytes) + " bytes");
    replaceAndErase(*array, taggedAddress(array->getType(), PrivateSpace, offset));
  }
  for (IntrinsicInst *marker : instructionsOf<IntrinsicInst>(entry))
    if (marker->isLifetimeStartOrEnd()) marker->eraseFromParent();
  lowerAddressTests(entry);
  return privateBytes;
}

Value *pointsInto(IRBuilderBase &builder, Value *pointer, AddressSpace space) {
  Value *high = builder.CreateLShr(builder.CreatePtrToInt(pointer, builder.getInt64Ty()), 32);
  return builder.CreateICmpEQ(builder.CreateTrunc(high, builder.getInt32Ty()), builder.getInt32(tagOf(space)));
}

void lowerPointerArithmetic(Function &entry) {
  // The builder folds what it makes of constants, so this takes several rounds.
  for (bool hasChanged = true; std::exchange(hasChanged, false);)
    for (Instruction *step : instructionsOf<Instruction>(entry)) {
      for (Use &operand : step->operands()) {
        auto *expression = dyn_cast<ConstantExpr>(operand);
        if (!expression || expression->getOpcode() == Instruction::IntToPtr) continue;
        auto *phi = dyn_cast<PHINode>(step);
        Instruction *computed = expression->getAsInstruction();
        computed->insertBefore((phi ? phi->getIncomingBlock(operand)->getTerminator() : step)->getIterator());
        phi ? phi->setIncomingValueForBlock(phi->getIncomingBlock(operand), computed) : operand.set(computed);
        hasChanged = true;
      }
      if (Value *lowered = computeAsInteger(*step)) replaceAndErase(*step, lowered), hasChanged = true;
    }
}

} // namespace weftc
