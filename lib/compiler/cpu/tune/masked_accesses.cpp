#include "compiler/cpu/tune/masked_accesses.h"

#include "binary/launch_abi.h"
#include "compiler/common/ir.h"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace weftc {
namespace {

constexpr uint64_t scrapBytes = weft::abi::alignment;

/// Memory that does not matter, for idle lanes.
class Scrap {
public:
  explicit Scrap(Function &function) : function_(function) {}

  Value *like(IRBuilder<> &builder, const Value *address) {
    if (!memory_)
      memory_ = IRBuilder<>(&function_.front().front()).CreateAlloca(ArrayType::get(builder.getInt8Ty(), scrapBytes));
    return builder.CreateAddrSpaceCast(memory_, address->getType());
  }

private:
  Function &function_;
  AllocaInst *memory_ = nullptr;
};

struct MaskedAccess {
  IntrinsicInst &call;
  Scrap &scrap;
  bool isStore = call.getIntrinsicID() == Intrinsic::masked_store;
  /// For a load, what idle lanes get.
  Value *value = call.getArgOperand(isStore ? 0 : 2);
  Value *address = call.getArgOperand(isStore), *mask = call.getArgOperand(isStore + 1);
  uint64_t bytes = call.getDataLayout().getTypeStoreSize(value->getType());

  bool hasMargins() const {
    return is_contained({LocalSpace, PrivateSpace}, address->getType()->getPointerAddressSpace()) &&
           bytes <= weft::abi::alignment;
  }

  bool hasConstantMask() const { return isa<ConstantVector, ConstantDataVector>(mask); }

  Value *bits(IRBuilder<> &builder) const {
    return builder.CreateFreeze(builder.CreateBitCast(mask, builder.getIntNTy(lengthOf(mask))));
  }

  /// With no active lane the address may be wild. With one, the vector lies within the memory's margins.
  Value *tameAddress(IRBuilder<> &builder) const {
    return builder.CreateSelect(builder.CreateIsNull(bits(builder)), scrap.like(builder, address), address);
  }

  /// The scrap for an idle lane, which is cheaper than a branch.
  Value *laneAddress(IRBuilder<> &builder, unsigned lane) const {
    return builder.CreateSelect(builder.CreateFreeze(builder.CreateExtractElement(mask, lane)),
                                builder.CreateConstGEP1_64(value->getType()->getScalarType(), address, lane),
                                scrap.like(builder, address));
  }

  void blend() const {
    IRBuilder<> builder(&call);
    Value *place = tameAddress(builder);
    // Volatile, or the code generator would make a masked store of this again.
    Value *old = builder.CreateAlignedLoad(value->getType(), place, Align(1), true);
    builder.CreateAlignedStore(builder.CreateSelect(mask, value, old), place, Align(1));
    call.eraseFromParent();
  }

  void storeEachLane() const {
    IRBuilder<> builder(&call);
    for (unsigned lane = 0; lane < lengthOf(mask); lane++) {
      if (hasConstantMask() && !cast<Constant>(mask)->getAggregateElement(lane)->isOneValue()) continue;
      Value *element = builder.CreateExtractElement(value, lane);
      builder.CreateAlignedStore(element,
                                 hasConstantMask() ? builder.CreateConstGEP1_64(element->getType(), address, lane)
                                                   : laneAddress(builder, lane),
                                 Align(1));
    }
    call.eraseFromParent();
  }

  void testForFullMask() const {
    IRBuilder<> builder(&call);
    Instruction *full = nullptr, *partial = nullptr;
    SplitBlockAndInsertIfThenElse(builder.CreateIsNull(builder.CreateNot(bits(builder))), &call, &full, &partial);
    call.moveBefore(partial->getIterator());
    IRBuilder<>(full).CreateAlignedStore(value, address, Align(1));
  }

  void avoidStore(bool hasInstruction) const {
    if (hasMargins()) return blend();
    if (!hasConstantMask()) testForFullMask();
    if (hasConstantMask() || !hasInstruction) storeEachLane();
  }

  void loadWhole() const {
    IRBuilder<> builder(&call);
    Type *type = call.getType();
    Value *place = tameAddress(builder);
    Value *loaded = hasMargins() ? builder.CreateAlignedLoad(type, place, Align(1)) : loadWithinPage(builder, place);
    replaceAndErase(call, builder.CreateSelect(mask, loaded, value));
  }

  Value *loadWithinPage(IRBuilder<> &builder, Value *place) const {
    Type *type = call.getType();
    Value *inPage = builder.CreateAnd(builder.CreatePtrToInt(place, builder.getInt32Ty()), smallestPageBytes - 1);
    Instruction *within = nullptr, *across = nullptr;
    SplitBlockAndInsertIfThenElse(builder.CreateICmpULE(inPage, builder.getInt32(smallestPageBytes - bytes)), &call,
                                  &within, &across, MDBuilder(call.getContext()).createLikelyBranchWeights());
    Value *whole = IRBuilder<>(within).CreateAlignedLoad(type, place, Align(1)), *lanes = PoisonValue::get(type);
    builder.SetInsertPoint(across);
    for (unsigned lane = 0; lane < lengthOf(mask); lane++)
      lanes = builder.CreateInsertElement(
          lanes, builder.CreateAlignedLoad(type->getScalarType(), laneAddress(builder, lane), Align(1)), lane);
    builder.SetInsertPoint(&call);
    PHINode *either = builder.CreatePHI(type, 2);
    either->addIncoming(whole, within->getParent());
    either->addIncoming(lanes, across->getParent());
    return either;
  }
};

} // namespace

void avoidMaskedStores(Function &function) {
  Scrap scrap(function);
  for (IntrinsicInst *call : instructionsOf<IntrinsicInst>(function))
    if (call->getIntrinsicID() == Intrinsic::masked_store) MaskedAccess{*call, scrap}.avoidStore(true);
}

void emulateMaskedAccesses(Function &function) {
  Scrap scrap(function);
  for (IntrinsicInst *call : instructionsOf<IntrinsicInst>(function)) {
    if (!is_contained({Intrinsic::masked_load, Intrinsic::masked_store}, call->getIntrinsicID())) continue;
    const MaskedAccess access{*call, scrap};
    // Under a constant mask, LLVM loads the active lanes without a branch.
    if (access.isStore)
      access.avoidStore(false);
    else if (!access.hasConstantMask() && access.bytes <= scrapBytes)
      access.loadWhole();
  }
}

} // namespace weftc
