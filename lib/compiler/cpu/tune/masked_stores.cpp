#include "compiler/cpu/tune/masked_stores.h"

#include "binary/launch_abi.h"
#include "compiler/common/ir.h"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace weftc {
namespace {

struct MaskedStore {
  IntrinsicInst &call;
  Value *value = call.getArgOperand(0), *address = call.getArgOperand(1), *mask = call.getArgOperand(2);

  Value *bits(IRBuilder<> &builder) const {
    return builder.CreateFreeze(builder.CreateBitCast(mask, builder.getIntNTy(lengthOf(mask))));
  }

  /// With no active lane the address may be wild. With one, the vector lies within the memory's margins.
  void blend(Value *scrap) const {
    IRBuilder<> builder(&call);
    Value *place = builder.CreateSelect(builder.CreateIsNull(bits(builder)),
                                        builder.CreateAddrSpaceCast(scrap, address->getType()), address);
    // Volatile, or the code generator would make a masked store of this again.
    Value *old = builder.CreateAlignedLoad(value->getType(), place, Align(1), true);
    builder.CreateAlignedStore(builder.CreateSelect(mask, value, old), place, Align(1));
    call.eraseFromParent();
  }

  void storeEachLane() const {
    IRBuilder<> builder(&call);
    for (unsigned lane = 0; lane < lengthOf(mask); lane++)
      if (cast<Constant>(mask)->getAggregateElement(lane)->isOneValue()) {
        Value *element = builder.CreateExtractElement(value, lane);
        builder.CreateAlignedStore(element, builder.CreateConstGEP1_64(element->getType(), address, lane), Align(1));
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
};

} // namespace

void avoidMaskedStores(Function &function) {
  AllocaInst *scrap = nullptr;
  for (IntrinsicInst *call : instructionsOf<IntrinsicInst>(function)) {
    if (call->getIntrinsicID() != Intrinsic::masked_store) continue;
    MaskedStore store{*call};
    if (is_contained({LocalSpace, PrivateSpace}, store.address->getType()->getPointerAddressSpace()) &&
        function.getDataLayout().getTypeStoreSize(store.value->getType()) <= weft::abi::alignment) {
      IRBuilder<> entry(&function.front().front());
      if (!scrap) scrap = entry.CreateAlloca(ArrayType::get(entry.getInt8Ty(), weft::abi::alignment));
      store.blend(scrap);
    } else if (isa<ConstantVector, ConstantDataVector>(store.mask)) {
      store.storeEachLane();
    } else {
      store.testForFullMask();
    }
  }
}

} // namespace weftc
