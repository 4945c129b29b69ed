#include "compiler/vulkan/accesses.h"

#include "compiler/common/ir.h"
#include "compiler/common/memory_scopes.h"
#include "compiler/vulkan/addresses.h"
#include "compiler/vulkan/atomics.h"
#include "compiler/vulkan/entry.h"
#include "compiler/vulkan/primitives.h"

#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace weftc {
namespace {

SmallVector<Instruction *> accessesOf(Function &entry) {
  SmallVector<Instruction *> all = instructionsOf<Instruction>(entry);
  erase_if(all, [](Instruction *step) { return !isa<LoadInst, StoreInst, AtomicRMWInst, AtomicCmpXchgInst>(step); });
  return all;
}

/// Branches to a copy for each address space.
void dispatchOnTag(Instruction &access) {
  Use &pointer = pointerOf(access);
  auto in = [&](IRBuilder<> &builder, AddressSpace space) {
    return builder.CreateAddrSpaceCast(pointer, builder.getPtrTy(space));
  };
  for (AddressSpace space : {LocalSpace, PrivateSpace}) {
    IRBuilder<> builder(&access);
    Instruction *taken = nullptr, *otherwise = nullptr;
    SplitBlockAndInsertIfThenElse(pointsInto(builder, pointer, space), &access, &taken, &otherwise);
    builder.SetInsertPoint(taken);
    Value *resolved = in(builder, space);
    Instruction *copy = builder.Insert(access.clone());
    pointerOf(*copy).set(resolved);
    if (!access.use_empty()) {
      PHINode *result = IRBuilder<>(&access).CreatePHI(access.getType(), 2);
      access.replaceAllUsesWith(result);
      result->addIncoming(copy, taken->getParent());
      result->addIncoming(&access, otherwise->getParent());
    }
    access.moveBefore(otherwise->getIterator());
  }
  IRBuilder<> builder(&access);
  pointer.set(in(builder, GlobalSpace));
}

spv::Op opcodeOf(AtomicRMWInst::BinOp operation) {
  using enum AtomicRMWInst::BinOp;
  constexpr std::pair<AtomicRMWInst::BinOp, spv::Op> opcodes[] = {
      {Xchg, spv::OpAtomicExchange}, {Add, spv::OpAtomicIAdd}, {Sub, spv::OpAtomicISub}, {And, spv::OpAtomicAnd},
      {Or, spv::OpAtomicOr},         {Xor, spv::OpAtomicXor},  {Max, spv::OpAtomicSMax}, {Min, spv::OpAtomicSMin},
      {UMax, spv::OpAtomicUMax},     {UMin, spv::OpAtomicUMin}};
  return find_if(opcodes, [&](auto pair) { return pair.first == operation; })->second;
}

class AccessLowering {
public:
  /// Only with `synchronizes` can another work-item see what this one writes.
  AccessLowering(Instruction &access, uint32_t localWordBytes, bool synchronizes)
      : access_(access), builder_(&access), space_(pointerOf(access)->getType()->getPointerAddressSpace()),
        wordBytes_(space_ == LocalSpace     ? localWordBytes
                   : space_ == PrivateSpace ? 4
                                            : 0),
        synchronizes_(synchronizes), address_(builder_.CreatePtrToInt(pointerOf(access), builder_.getInt64Ty())) {
    if (wordBytes_) address_ = builder_.CreateTrunc(address_, builder_.getInt32Ty());
  }

  void run() { replaceAndErase(access_, access_.isAtomic() ? lowerAtomic() : lowerInPieces()); }

private:
  Value *scope(spv::Scope wanted) { return builder_.getInt32(space_ == LocalSpace ? spv::ScopeWorkgroup : wanted); }

  Value *operate(spv::Op opcode, Type *result, Value *address, ArrayRef<Value *> rest, uint32_t alignment = 0,
                 uint32_t flags = 0) {
    SmallVector<Value *> operands{wordBytes_ ? builder_.CreateLShr(address, Log2_32(wordBytes_)) : address};
    append_range(operands, rest);
    return ShaderOperation{ShaderOperation::Kind::Access, opcode, space_, alignment, flags}.create(builder_, result,
                                                                                                   operands);
  }

  Value *lowerAtomic() {
    using enum AtomicOrdering;
    Value *reach = scope(scopeOf(access_) == MemoryScope::Group ? spv::ScopeWorkgroup : spv::ScopeQueueFamily);
    auto semantics = [&](AtomicOrdering order) { return semanticsFor(builder_, order); };
    if (auto *load = dyn_cast<LoadInst>(&access_))
      return operate(spv::OpAtomicLoad, load->getType(), address_,
                     {reach, semantics(isAcquireOrStronger(load->getOrdering()) ? Acquire : Monotonic)});
    if (auto *store = dyn_cast<StoreInst>(&access_))
      return operate(spv::OpAtomicStore, builder_.getVoidTy(), address_,
                     {reach, semantics(isReleaseOrStronger(store->getOrdering()) ? Release : Monotonic),
                      store->getValueOperand()});
    if (auto *update = dyn_cast<AtomicRMWInst>(&access_))
      return operate(opcodeOf(update->getOperation()), update->getType(), address_,
                     {reach, semantics(update->getOrdering()), update->getValOperand()});
    auto &swap = cast<AtomicCmpXchgInst>(access_);
    Value *expected = swap.getCompareOperand();
    Value *old = operate(spv::OpAtomicCompareExchange, expected->getType(), address_,
                         {reach, semantics(swap.getMergedOrdering()),
                          semantics(isAcquireOrStronger(swap.getFailureOrdering()) ? Acquire : Monotonic),
                          swap.getNewValOperand(), expected});
    return builder_.CreateInsertValue(builder_.CreateInsertValue(PoisonValue::get(swap.getType()), old, 0),
                                      builder_.CreateICmpEQ(old, expected), 1);
  }

  /// Each piece is aligned, and lies within a word.
  Value *lowerInPieces() {
    const DataLayout &layout = access_.getDataLayout();
    Type *type = getLoadStoreType(&access_), *bits = builder_.getIntNTy(layout.getTypeSizeInBits(type));
    const uint64_t size = layout.getTypeStoreSize(type);
    Type *whole = builder_.getIntNTy(size * 8);
    const bool isLoad = isa<LoadInst>(access_);
    Value *value = isLoad ? ConstantInt::get(whole, 0)
                          : builder_.CreateZExt(builder_.CreateBitOrPointerCast(access_.getOperand(0), bits), whole);
    for (uint64_t offset = 0, bytes = 0; offset < size; offset += bytes) {
      const Align align = commonAlignment(getLoadStoreAlignment(&access_), offset);
      bytes = std::min<uint64_t>({bit_floor(size - offset), align.value(), wordBytes_ ? wordBytes_ : 8});
      Type *piece = builder_.getIntNTy(bytes * 8);
      Value *address = builder_.CreateAdd(address_, ConstantInt::get(address_->getType(), offset));
      if (isLoad)
        value = builder_.CreateOr(
            builder_.CreateShl(builder_.CreateZExt(loadPiece(piece, address, align), whole), offset * 8), value);
      else
        storePiece(builder_.CreateTrunc(builder_.CreateLShr(value, offset * 8), piece), address, align);
    }
    return isLoad ? builder_.CreateBitOrPointerCast(builder_.CreateTrunc(value, bits), type) : nullptr;
  }

  /// `value` is null for a load.
  Value *move(Type *type, Value *address, Value *value, Align align) {
    using namespace spv;
    const bool isShared = space_ == GlobalSpace || space_ == LocalSpace, isVolatile = isShared && access_.isVolatile();
    uint32_t flags = wordBytes_ ? 0U : MemoryAccessAlignedMask;
    SmallVector<Value *, 2> rest;
    if (value) rest.push_back(value);
    if (isShared && (synchronizes_ || isVolatile)) flags |= MemoryAccessNonPrivatePointerMask;
    if (isVolatile) {
      flags |= MemoryAccessVolatileMask |
               (value ? MemoryAccessMakePointerAvailableMask : MemoryAccessMakePointerVisibleMask);
      rest.push_back(scope(ScopeQueueFamily));
    }
    return operate(value ? OpStore : OpLoad, value ? builder_.getVoidTy() : type, address, rest,
                   wordBytes_ ? 0 : std::min<uint64_t>(align.value(), 16), flags);
  }

  Type *wordType() { return builder_.getIntNTy(wordBytes_ * 8); }

  Value *shiftInWord(Value *address, Align align) {
    if (align >= wordBytes_) return ConstantInt::get(wordType(), 0);
    return builder_.CreateZExt(builder_.CreateShl(builder_.CreateAnd(address, wordBytes_ - 1), 3), wordType());
  }

  bool isPartOfWord(Type *piece) const { return piece->getIntegerBitWidth() < wordBytes_ * 8; }

  Value *loadPiece(Type *piece, Value *address, Align align) {
    if (!isPartOfWord(piece)) return move(piece, address, nullptr, align);
    Value *word = move(wordType(), address, nullptr, align);
    return builder_.CreateTrunc(builder_.CreateLShr(word, shiftInWord(address, align)), piece);
  }

  void storePiece(Value *piece, Value *address, Align align) {
    if (!isPartOfWord(piece->getType())) return void(move(piece->getType(), address, piece, align));
    Value *shift = shiftInWord(address, align);
    auto placed = [&](Value *part) { return builder_.CreateShl(builder_.CreateZExt(part, wordType()), shift); };
    // An undefined piece must not spoil its neighbours.
    Value *own = placed(builder_.CreateFreeze(piece)),
          *others = builder_.CreateNot(placed(Constant::getAllOnesValue(piece->getType())));
    if (space_ == PrivateSpace) {
      Value *old = builder_.CreateFreeze(move(wordType(), address, nullptr, align));
      return void(move(wordType(), address, builder_.CreateOr(builder_.CreateAnd(old, others), own), align));
    }
    // Other work-items may be storing the rest of the word.
    operate(spv::OpAtomicAnd, wordType(), address,
            {scope(spv::ScopeWorkgroup), builder_.getInt32(0), builder_.CreateOr(others, own)});
    operate(spv::OpAtomicOr, wordType(), address, {scope(spv::ScopeWorkgroup), builder_.getInt32(0), own});
  }

  Instruction &access_;
  IRBuilder<> builder_;
  const unsigned space_;
  const uint32_t wordBytes_; ///< Zero for memory that is addressed by bytes.
  const bool synchronizes_;
  Value *address_;
};

} // namespace

void splitVectorAccesses(Function &entry) {
  for (Instruction *access : accessesOf(entry)) {
    auto *type = isa<LoadInst, StoreInst>(access) ? dyn_cast<FixedVectorType>(getLoadStoreType(access)) : nullptr;
    if (!type) continue;
    IRBuilder<> builder(access);
    Type *element = type->getElementType();
    Value *loaded = isa<LoadInst>(access) ? PoisonValue::get(type) : nullptr;
    for (unsigned index = 0; index < type->getNumElements(); ++index) {
      Value *place = builder.CreateConstGEP1_64(element, pointerOf(*access), index);
      const Align align =
          commonAlignment(getLoadStoreAlignment(access), entry.getDataLayout().getTypeStoreSize(element) * index);
      if (loaded)
        loaded = builder.CreateInsertElement(
            loaded, builder.CreateAlignedLoad(element, place, align, access->isVolatile()), index);
      else
        builder.CreateAlignedStore(builder.CreateExtractElement(access->getOperand(0), index), place, align,
                                   access->isVolatile());
    }
    replaceAndErase(*access, loaded);
  }
}

MemorySizes lowerAccesses(Function &entry, uint64_t privateBytes, weft::Shader &shader) {
  for (Instruction *access : accessesOf(entry))
    if (pointerOf(*access)->getType()->getPointerAddressSpace() == GenericSpace) dispatchOnTag(*access);
  shader.localWordBytes = simplifyAtomics(entry);
  pushLaunchWords(entry, shader);
  const bool synchronizes = any_of(instructions(entry), [](Instruction &step) {
    auto *call = dyn_cast<CallInst>(&step);
    return step.isAtomic() || (call && call->getCalledOperand()->getName().ends_with("_barrier"));
  });
  for (Instruction *access : accessesOf(entry)) AccessLowering(*access, shader.localWordBytes, synchronizes).run();
  lowerPointerArithmetic(entry);
  return {privateBytes, shader.localWordBytes};
}

} // namespace weftc
