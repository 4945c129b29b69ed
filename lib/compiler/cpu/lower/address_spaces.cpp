#include "compiler/cpu/lower/address_spaces.h"

#include "compiler/common/ir.h"
#include "compiler/common/kernel_layout.h"
#include "compiler/common/program_variables.h"
#include "compiler/cpu/lower/item_function.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

using namespace llvm;
using weft::abi::Launch;

namespace weftc {

void lowerAddressSpaceTests(Function &item) {
  auto isIn = [&](IRBuilder<> &builder, CallInst &call, Parameter start, size_t sizeField) {
    Type *integer = builder.getInt64Ty();
    Value *address = builder.CreatePtrToInt(call.getArgOperand(0), integer);
    Value *offset = builder.CreateSub(address, builder.CreatePtrToInt(item.getArg(start), integer));
    return builder.CreateICmpULT(offset, loadLaunchField(builder, integer, sizeField));
  };
  auto lower = [&](StringRef name, AddressSpace space) {
    lowerCalls(item, name, [&](IRBuilder<> &builder, CallInst &call) {
      Value *isLocal = isIn(builder, call, LocalParameter, offsetof(Launch, localBytes));
      Value *isPrivate = isIn(builder, call, ScratchParameter, offsetof(Launch, scratchBytes));
      Value *matches = space == LocalSpace     ? isLocal
                       : space == PrivateSpace ? isPrivate
                                               : builder.CreateNot(builder.CreateOr(isLocal, isPrivate));
      return builder.CreateSelect(matches, builder.CreateAddrSpaceCast(call.getArgOperand(0), call.getType()),
                                  Constant::getNullValue(call.getType()));
    });
  };
  lower("__to_global", GlobalSpace);
  lower("__to_local", LocalSpace);
  lower("__to_private", PrivateSpace);
}

void relaxVolatileConstants(Function &item) {
  for (AllocaInst *variable : instructionsOf<AllocaInst>(item)) {
    if (!variable->getAllocatedType()->isIntegerTy() || count_if(variable->users(), IsaPred<StoreInst>) != 1) continue;
    for (User *user : variable->users())
      if (auto *load = dyn_cast<LoadInst>(user))
        load->setVolatile(false);
      else if (auto *store = dyn_cast<StoreInst>(user); store && store->getPointerOperand() == variable)
        store->setVolatile(false);
  }
}

void placeVariables(ArrayRef<Function *> items) {
  auto starts = map_to_vector(items, [](Function *item) { return &newEntryBlock(*item); });
  uint64_t localEnd = 0;
  for (GlobalVariable &variable : make_early_inc_range(items.front()->getParent()->globals())) {
    std::optional<uint64_t> programOffset = programVariableOffset(variable);
    if (!programOffset && variable.getAddressSpace() != LocalSpace) continue;
    uint64_t offset = programOffset ? *programOffset : std::exchange(localEnd, localEnd + localFootprint(variable));
    for (auto [item, place] : zip(items, starts)) {
      IRBuilder<> builder(place);
      Value *start = item->getArg(LocalParameter);
      if (programOffset) start = loadLaunchField(builder, variable.getType(), offsetof(Launch, globals));
      replaceVariable(variable, builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(), start, offset), *item);
    }
    variable.replaceAllUsesWith(PoisonValue::get(variable.getType()));
    variable.eraseFromParent();
  }
}

void relaxLocalAtomics(Function &function) {
  for (Instruction *operation : instructionsOf<Instruction>(function)) {
    if (auto *update = dyn_cast<AtomicRMWInst>(operation)) {
      if (update->getPointerAddressSpace() != LocalSpace) continue;
      update->setVolatile(false);
      lowerAtomicRMWInst(update);
    } else if (auto *exchange = dyn_cast<AtomicCmpXchgInst>(operation)) {
      if (exchange->getPointerAddressSpace() == LocalSpace) lowerAtomicCmpXchgInst(exchange);
    } else if (auto *store = dyn_cast<StoreInst>(operation)) {
      if (store->getPointerAddressSpace() == LocalSpace) store->setAtomic(AtomicOrdering::NotAtomic);
    }
  }
}

} // namespace weftc
