#include "compiler/cpu/regions/private_arrays.h"

#include "compiler/common/compile_error.h"
#include "compiler/common/ir.h"

#include <llvm/Analysis/Utils/Local.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace weftc {
namespace {

/// Up to this size, an offset times the number of work-items in a group fits in 32 bits.
constexpr uint64_t maxInterleavedBytes = 256 << 10;

/// Everything that is done with an array whose address does not escape.
struct ArrayUses {
  SetVector<Instruction *> pointers;
  SmallVector<Instruction *> accesses;
  /// The widest element that is accessed. Work-items take turns in pieces of this size.
  uint64_t granule = 1;
};

std::optional<ArrayUses> findUses(AllocaInst &array) {
  ArrayUses uses;
  uses.pointers.insert(&array);
  for (size_t next = 0; next < uses.pointers.size(); next++)
    for (Use &use : uses.pointers[next]->uses()) {
      auto *user = cast<Instruction>(use.getUser());
      if (isa<GetElementPtrInst, PHINode, SelectInst, AddrSpaceCastInst>(user)) {
        uses.pointers.insert(user);
        continue;
      }
      bool isAddress = isa<LoadInst>(user) || (isa<StoreInst>(user) && use.getOperandNo() == 1);
      if (!isAddress) return std::nullopt;
      Type *element = getLoadStoreType(user)->getScalarType();
      uint64_t bytes = array.getDataLayout().getTypeStoreSize(element);
      if (element->isAggregateType() || !isPowerOf2_64(bytes) || getLoadStoreAlignment(user) < bytes)
        return std::nullopt;
      uses.granule = std::max(uses.granule, bytes);
      uses.accesses.push_back(user);
    }
  for (Instruction *pointer : uses.pointers)
    for (Value *operand : pointer->operand_values())
      if (operand->getType()->isPointerTy() && !uses.pointers.contains(dyn_cast<Instruction>(operand)))
        return std::nullopt;
  return uses;
}

class Interleaver {
public:
  Interleaver(const ArrayUses &uses, const ScratchUsers &users, Value *block)
      : uses_(uses), users_(users), block_(block) {}

  void run() {
    for (Instruction *access : uses_.accesses) rewrite(*access);
    for (Instruction *pointer : uses_.pointers) replaceAndErase(*pointer, PoisonValue::get(pointer->getType()));
  }

private:
  /// The i32 distance of `pointer` from the start of the array.
  Value *offsetOf(Value *pointer) {
    if (Value *known = offsets_.lookup(pointer)) return known;
    IRBuilder<> builder(cast<Instruction>(pointer));
    Value *offset = builder.getInt32(0);
    if (auto *phi = dyn_cast<PHINode>(pointer)) {
      PHINode *merged = builder.CreatePHI(offset->getType(), phi->getNumIncomingValues());
      offsets_[phi] = offset = merged;
      for (Use &incoming : phi->incoming_values())
        merged->addIncoming(offsetOf(incoming), phi->getIncomingBlock(incoming));
    } else if (auto *choice = dyn_cast<SelectInst>(pointer)) {
      Value *chosen = offsetOf(choice->getTrueValue());
      offset = builder.CreateSelect(choice->getCondition(), chosen, offsetOf(choice->getFalseValue()));
    } else if (auto *address = dyn_cast<GetElementPtrInst>(pointer)) {
      Value *start = offsetOf(address->getPointerOperand());
      offset = builder.CreateAdd(
          builder.CreateTrunc(emitGEPOffset(&builder, address->getDataLayout(), address), offset->getType()), start);
    } else if (auto *conversion = dyn_cast<AddrSpaceCastInst>(pointer)) {
      offset = offsetOf(conversion->getPointerOperand());
    }
    return offsets_[pointer] = offset;
  }

  Value *addressOf(IRBuilder<> &builder, Value *offset, uint64_t bytes) const {
    Value *within = bytes < uses_.granule ? builder.CreateAnd(offset, uses_.granule - 1) : builder.getInt32(0);
    Value *shared = builder.CreateNSWAdd(builder.CreateNSWMul(builder.CreateSub(offset, within), users_.count), within);
    Value *total = builder.CreateNSWAdd(shared, builder.CreateNSWMul(users_.index, builder.getInt32(uses_.granule)));
    return builder.CreatePtrAdd(block_, builder.CreateSExt(total, builder.getInt64Ty()));
  }

  /// The elements of a vector are no longer neighbours, so each gets an access of its own.
  void rewrite(Instruction &access) {
    IRBuilder<> builder(&access);
    Type *type = getLoadStoreType(&access), *element = type->getScalarType();
    auto *vector = dyn_cast<FixedVectorType>(type);
    uint64_t bytes = access.getDataLayout().getTypeStoreSize(element);
    Value *offset = offsetOf(getLoadStorePointerOperand(&access)), *result = PoisonValue::get(type);
    for (unsigned part = 0; part < (vector ? vector->getNumElements() : 1); part++) {
      Value *address = addressOf(builder, builder.CreateAdd(offset, builder.getInt32(part * bytes)), bytes);
      if (isa<StoreInst>(access)) {
        builder.CreateStore(vector ? builder.CreateExtractElement(access.getOperand(0), part) : access.getOperand(0),
                            address);
      } else {
        Value *loaded = builder.CreateLoad(element, address);
        result = vector ? builder.CreateInsertElement(result, loaded, part) : loaded;
      }
    }
    replaceAndErase(access, result);
  }

  const ArrayUses &uses_;
  const ScratchUsers &users_;
  Value *block_;
  DenseMap<Value *, Value *> offsets_;
};

} // namespace

void placePrivateArrays(IRBuilderBase &builder, const ScratchUsers &users, ScratchLayout &layout) {
  for (IntrinsicInst *marker : instructionsOf<IntrinsicInst>(*builder.GetInsertBlock()->getParent()))
    if (marker->isLifetimeStartOrEnd()) marker->eraseFromParent();
  for (AllocaInst *array : instructionsOf<AllocaInst>(*builder.GetInsertBlock()->getParent())) {
    std::optional<TypeSize> size = array->getAllocationSize(array->getDataLayout());
    if (!size) throw CompileError("a private array has no fixed size");
    std::optional<ArrayUses> uses = users.inLockstep && *size <= maxInterleavedBytes ? findUses(*array) : std::nullopt;
    Align align = uses ? Align(uses->granule) : array->getAlign();
    uint64_t bytes = alignTo(*size, align), offset = layout.reserve(bytes, align);
    if (uses)
      Interleaver(*uses, users, users.block(builder, offset)).run();
    else
      replaceAndErase(*array, users.own(builder, offset, bytes));
  }
}

} // namespace weftc
