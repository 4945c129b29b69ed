#include "compiler/cpu/debug/checks.h"

#include "binary/check_abi.h"
#include "compiler/common/debug_info.h"
#include "compiler/common/ir.h"
#include "compiler/common/sub_group_primitives.h"
#include "compiler/cpu/debug/provenance.h"
#include "compiler/cpu/regions/barrier_regions.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;
using weft::abi::Checks;
using Kind = weft::abi::Site::Kind;

namespace weftc {
namespace {

constexpr StringRef checksPrimitive = "__weft_checks";

struct CheckedAccess {
  Instruction *instruction;
  Kind kind;
  Value *pointer, *bytes;
  bool usesContents = false;
  Provenance::Origin origin{};
};

/// Whether the value is only stored back, perhaps with some components replaced. Clang does so for `p[i].x = 1`.
bool isOnlyStoredTo(const Value &value, const Value *pointer) {
  return all_of(value.users(), [&](const User *user) {
    if (const auto *store = dyn_cast<StoreInst>(user))
      return store->getPointerOperand() == pointer && store->getValueOperand() == &value;
    return isa<ShuffleVectorInst, InsertElementInst>(user) && isOnlyStoredTo(*user, pointer);
  });
}

bool usesContents(const Instruction &access) {
  if (const auto *load = dyn_cast<LoadInst>(&access)) return !isOnlyStoredTo(*load, load->getPointerOperand());
  if (const auto *update = dyn_cast<AtomicRMWInst>(&access))
    return update->getOperation() != AtomicRMWInst::Xchg || !update->use_empty();
  return isa<AtomicCmpXchgInst>(access);
}

/// Of the pointers that are `isInternal`, only one to pixels comes from memory.
bool isToPixels(const Value *pointer) {
  SmallVector<const Value *, 2> roots;
  getUnderlyingObjects(pointer, roots, nullptr, 0);
  return all_of(roots, IsaPred<LoadInst>);
}

SmallVector<CheckedAccess, 2> accessesOf(Instruction &instruction) {
  if (auto *copy = dyn_cast<MemTransferInst>(&instruction))
    return {{copy, Kind::Read, copy->getRawSource(), copy->getLength(), true},
            {copy, Kind::Write, copy->getRawDest(), copy->getLength()}};
  if (auto *fill = dyn_cast<MemSetInst>(&instruction))
    return {{fill, Kind::Write, fill->getRawDest(), fill->getLength()}};
  if (!isa<LoadInst, StoreInst, AtomicRMWInst, AtomicCmpXchgInst>(instruction)) return {};
  Kind kind = instruction.isAtomic() ? Kind::AtomicWrite : Kind::Write;
  if (isa<LoadInst>(instruction))
    kind = instruction.isAtomic() || instruction.isVolatile() ? Kind::AtomicRead : Kind::Read;
  return {{&instruction, kind, instruction.getOperand(isa<StoreInst>(instruction) ? 1 : 0),
           ConstantInt::get(Type::getInt64Ty(instruction.getContext()),
                            instruction.getDataLayout().getTypeStoreSize(instruction.getAccessType())),
           usesContents(instruction)}};
}

bool mayBeLocal(const Value *pointer) {
  SmallVector<const Value *, 2> roots;
  getUnderlyingObjects(pointer, roots, nullptr, 0);
  return any_of(roots, [](const Value *root) {
    return is_contained({LocalSpace, GenericSpace}, root->getType()->getPointerAddressSpace());
  });
}

class Instrumenter {
public:
  Instrumenter(Function &kernel, bool mayWait) : kernel_(kernel), mayWait_(mayWait), builder_(kernel.getContext()) {}

  void run() {
    removeUnreachableBlocks(kernel_);
    SmallVector<CheckedAccess> accesses, pixelAccesses;
    for (Instruction &instruction : instructions(kernel_))
      for (const CheckedAccess &access : accessesOf(instruction)) {
        if (!isInternal(access.pointer))
          accesses.push_back(access);
        else if (isToPixels(access.pointer))
          pixelAccesses.push_back(access);
      }

    // A variable that a split leaves outside the first block would be allocated anew each time.
    Instruction &start = newEntryBlock(kernel_);
    for (AllocaInst *variable : instructionsOf<AllocaInst>(kernel_)) variable->moveBefore(start.getIterator());
    builder_.SetInsertPoint(&start);
    item_ = callPrimitive("__weft_local_linear_id", builder_.getInt64Ty());
    checks_ = callPrimitive(checksPrimitive, builder_.getPtrTy());
    Value *pixels = loadMember(builder_, builder_.getPtrTy(), checks_, offsetof(Checks, pixels));
    Provenance provenance(kernel_, *checks_);
    for (CheckedAccess &access : accesses) access.origin = provenance[access.pointer];

    end_ = BasicBlock::Create(kernel_.getContext(), "", &kernel_);
    ReturnInst::Create(kernel_.getContext(), end_);
    for (const CheckedAccess &access : accesses) guard(access);
    for (const CheckedAccess &access : pixelAccesses)
      track(access, siteOf(*access.instruction, access.kind, access.usesContents), pixels);
    announce(barrierPrimitive, Kind::Barrier);
    announce(subGroupBarrierPrimitive, Kind::SubGroupBarrier);
  }

private:
  CallInst *callPrimitive(StringRef name, Type *result) {
    return builder_.CreateCall(kernel_.getParent()->getOrInsertFunction(name, result));
  }

  Constant *siteOf(const Instruction &instruction, Kind kind, bool usesContents = false) const {
    return createRecord(*kernel_.getParent(), {static_cast<uint64_t>(kind), usesContents},
                        placeOf(instruction.getDebugLoc()));
  }

  /// Leaves the builder at the end of a block without a terminator, and returns the block that starts with `first`.
  BasicBlock *splitBefore(Instruction &first) {
    BasicBlock *head = first.getParent(), *tail = head->splitBasicBlock(&first);
    head->getTerminator()->eraseFromParent();
    builder_.SetInsertPoint(head);
    return tail;
  }

  /// Calls the function at that offset in the `Checks`, and goes on to `next` unless it says to end.
  void ask(size_t function, Constant *site, ArrayRef<Value *> details, BasicBlock *next) {
    SmallVector<Value *> arguments{checks_, site, item_};
    append_range(arguments, details);
    auto *type =
        FunctionType::get(builder_.getInt32Ty(), map_to_vector(arguments, std::mem_fn(&Value::getType)), false);
    Value *answer = builder_.CreateCall(type, loadMember(builder_, builder_.getPtrTy(), checks_, function), arguments);
    builder_.CreateCondBr(builder_.CreateIsNotNull(answer), next, end_);
  }

  void guard(const CheckedAccess &access) {
    auto [object, offset] = access.origin;
    Constant *site = siteOf(*access.instruction, access.kind, access.usesContents);
    BasicBlock *sound = splitBefore(*access.instruction),
               *stray = BasicBlock::Create(kernel_.getContext(), "", &kernel_);
    Value *bytes = builder_.CreateZExt(access.bytes, builder_.getInt64Ty());
    Value *size = loadMember(builder_, bytes->getType(), object, offsetof(weft::abi::Object, size));
    Value *fits = builder_.CreateICmpULE(bytes, size);
    builder_.CreateCondBr(builder_.CreateAnd(fits, builder_.CreateICmpULE(offset, builder_.CreateSub(size, bytes))),
                          sound, stray, MDBuilder(kernel_.getContext()).createLikelyBranchWeights());
    builder_.SetInsertPoint(stray);
    ask(offsetof(Checks, stray), site, {object, offset, bytes}, sound);
    // A constant describes a variable, and those are not tracked.
    if (!isa<Constant>(object) && access.pointer->getType()->getPointerAddressSpace() != LocalSpace)
      track(access, site, object);

    // A work-item that spins must learn that the one which it waits for has ended with a fault.
    bool polls = mayWait_ && access.kind != Kind::Read && access.kind != Kind::Write;
    if (!polls && !mayBeLocal(access.pointer)) return;
    BasicBlock *rest = splitBefore(*access.instruction->getNextNode());
    Value *address = builder_.CreatePtrToInt(access.pointer, bytes->getType());
    ask(offsetof(Checks, touch), site, {object, offset, address, bytes}, rest);
  }

  void track(const CheckedAccess &access, Constant *site, Value *object) {
    Type *integer = builder_.getInt64Ty();
    BasicBlock *next = splitBefore(*access.instruction),
               *tracked = BasicBlock::Create(kernel_.getContext(), "", &kernel_);
    Value *isTracked = loadMember(builder_, integer, object, offsetof(weft::abi::Object, isTracked));
    builder_.CreateCondBr(builder_.CreateIsNotNull(isTracked), tracked, next);
    builder_.SetInsertPoint(tracked);
    ask(offsetof(Checks, track), site,
        {object, builder_.CreatePtrToInt(access.pointer, integer), builder_.CreateZExt(access.bytes, integer)}, next);
  }

  void announce(StringRef primitive, Kind kind) {
    for (CallInst *barrier : callsTo(kernel_, primitive)) {
      BasicBlock *next = splitBefore(*barrier);
      ask(offsetof(Checks, arrive), siteOf(*barrier, kind), {}, next);
    }
  }

  Function &kernel_;
  const bool mayWait_;
  IRBuilder<> builder_;
  CallInst *item_ = nullptr, *checks_ = nullptr;
  BasicBlock *end_ = nullptr;
};

} // namespace

void insertChecks(Function &kernel, bool mayWait) { Instrumenter(kernel, mayWait).run(); }

void connectChecks(Function &item) {
  lowerCalls(item, checksPrimitive, [](IRBuilder<> &builder, CallInst &call) {
    return loadLaunchField(builder, call.getType(), offsetof(weft::abi::Launch, checks));
  });
}

} // namespace weftc
