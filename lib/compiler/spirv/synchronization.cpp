#include "compiler/spirv/synchronization.h"

#include "compiler/common/ir.h"
#include "compiler/common/memory_scopes.h"
#include "compiler/spirv/builtin_calls.h"

#include <llvm/Support/Regex.h>
#include <spirv/unified1/spirv.hpp>

using namespace llvm;

namespace weftc {
namespace {

spv::Scope spirvScope(MemoryScope scope) {
  if (scope == MemoryScope::Group) return spv::ScopeWorkgroup;
  return scope == MemoryScope::Device ? spv::ScopeDevice : spv::ScopeCrossDevice;
}

uint32_t orderBits(AtomicOrdering order) {
  switch (order) {
  case AtomicOrdering::Acquire: return spv::MemorySemanticsAcquireMask;
  case AtomicOrdering::Release: return spv::MemorySemanticsReleaseMask;
  case AtomicOrdering::AcquireRelease: return spv::MemorySemanticsAcquireReleaseMask;
  case AtomicOrdering::SequentiallyConsistent: return spv::MemorySemanticsSequentiallyConsistentMask;
  default: return spv::MemorySemanticsMaskNone;
  }
}

/// Empty for one that SPIR-V lacks.
StringRef instructionFor(AtomicRMWInst::BinOp operation) {
  switch (operation) {
  case AtomicRMWInst::Xchg: return "AtomicExchange";
  case AtomicRMWInst::Add: return "AtomicIAdd";
  case AtomicRMWInst::Sub: return "AtomicISub";
  case AtomicRMWInst::And: return "AtomicAnd";
  case AtomicRMWInst::Or: return "AtomicOr";
  case AtomicRMWInst::Xor: return "AtomicXor";
  case AtomicRMWInst::Min: return "AtomicSMin";
  case AtomicRMWInst::Max: return "AtomicSMax";
  case AtomicRMWInst::UMin: return "AtomicUMin";
  case AtomicRMWInst::UMax: return "AtomicUMax";
  case AtomicRMWInst::FAdd:
  case AtomicRMWInst::FSub: return "AtomicFAddEXT";
  case AtomicRMWInst::FMin: return "AtomicFMinEXT";
  case AtomicRMWInst::FMax: return "AtomicFMaxEXT";
  default: return {};
  }
}

char mangledScalar(const Type *type) {
  if (type->isFloatingPointTy()) return type->isFloatTy() ? 'f' : 'd';
  return type->isIntegerTy(64) ? 'l' : 'i';
}

class SynchronizationWriter {
public:
  SynchronizationWriter(Instruction &original, bool hasImages)
      : original_(original), builder_(&original), hasImages_(hasImages) {}

  /// Null if the instruction can stay.
  Value *write() {
    if (auto *call = dyn_cast<CallInst>(&original_)) return barrier(*call);
    if (!original_.isAtomic()) return nullptr;
    if (auto *load = dyn_cast<LoadInst>(&original_))
      return atomic("AtomicLoad", load->getPointerOperand(), load->getOrdering(), nullptr);
    if (auto *store = dyn_cast<StoreInst>(&original_))
      return atomic("AtomicStore", store->getPointerOperand(), store->getOrdering(), store->getValueOperand());
    if (auto *update = dyn_cast<AtomicRMWInst>(&original_)) return readModifyWrite(*update);
    if (auto *swap = dyn_cast<AtomicCmpXchgInst>(&original_)) return compareAndSwap(*swap);
    return instruction("MemoryBarrier", original_.getType(),
                       {ownScope(), semantics(cast<FenceInst>(original_).getOrdering(), allMemory)});
  }

private:
  static constexpr uint32_t allMemory = localFence | globalFence | imageFence;

  /// `pointee` is the type behind the first operand, if that is a pointer.
  Value *instruction(StringRef name, Type *result, ArrayRef<Value *> operands, Type *pointee = nullptr) {
    std::string plain = "__spirv_" + name.str(), mangled = "_Z" + std::to_string(plain.size()) + plain;
    for (Value *operand : operands) {
      Type *type = operand->getType();
      if (type->isPointerTy()) mangled += "PU3AS" + std::to_string(type->getPointerAddressSpace());
      mangled += mangledScalar(type->isPointerTy() ? pointee : type);
    }
    return callBuiltin(builder_, mangled, result, operands);
  }

  Value *ownScope() { return builder_.getInt32(spirvScope(scopeOf(original_))); }

  /// Weft's own images are in global memory.
  Value *semantics(AtomicOrdering order, uint32_t flags) {
    uint32_t memory = 0;
    if (flags & localFence) memory |= spv::MemorySemanticsWorkgroupMemoryMask;
    if (flags & (globalFence | imageFence)) memory |= spv::MemorySemanticsCrossWorkgroupMemoryMask;
    if (flags & imageFence && hasImages_) memory |= spv::MemorySemanticsImageMemoryMask;
    return builder_.getInt32(memory && orderBits(order) ? orderBits(order) | memory : 0);
  }

  Value *accessSemantics(AtomicOrdering order) { return semantics(order, localFence | globalFence); }

  /// `value` is null for a load.
  Value *atomic(StringRef name, Value *address, AtomicOrdering order, Value *value) {
    SmallVector<Value *> operands{address, ownScope(), accessSemantics(order)};
    if (value) operands.push_back(value);
    return instruction(name, original_.getType(), operands, value ? value->getType() : original_.getType());
  }

  Value *readModifyWrite(AtomicRMWInst &update) {
    StringRef name = instructionFor(update.getOperation());
    if (name.empty()) return nullptr;
    Value *value = update.getValOperand();
    if (update.getOperation() == AtomicRMWInst::FSub) value = builder_.CreateFNeg(value);
    return atomic(name, update.getPointerOperand(), update.getOrdering(), value);
  }

  /// The result is an LLVM pair, which goes once its parts are taken from it.
  Value *compareAndSwap(AtomicCmpXchgInst &swap) {
    Value *expected = swap.getCompareOperand();
    Value *found = instruction("AtomicCompareExchange", expected->getType(),
                               {swap.getPointerOperand(), ownScope(), accessSemantics(swap.getMergedOrdering()),
                                accessSemantics(swap.getFailureOrdering()), swap.getNewValOperand(), expected},
                               expected->getType());
    Value *pair = builder_.CreateInsertValue(PoisonValue::get(swap.getType()), found, 0);
    return builder_.CreateInsertValue(pair, builder_.CreateICmpEQ(found, expected), 1);
  }

  /// Flags or a scope that are not constants are taken at their widest.
  Value *barrier(CallInst &call) {
    static const Regex barriers("^(__weft_barrier|_Z[0-9]+(work_group_|(intel_)?sub_group_)?barrierj)");
    StringRef name = call.getCalledOperand()->getName();
    if (!barriers.match(name)) return nullptr;
    auto constant = [&](unsigned index, uint64_t ifAbsent, uint64_t widest) {
      if (index >= call.arg_size()) return ifAbsent;
      auto *known = dyn_cast<ConstantInt>(call.getArgOperand(index));
      return known ? known->getZExtValue() : widest;
    };
    spv::Scope waiting = name.contains("sub_group") ? spv::ScopeSubgroup : spv::ScopeWorkgroup;
    spv::Scope seeing =
        call.arg_size() < 2 ? waiting : spirvScope(scopeNumbered(constant(1, 0, to_underlying(MemoryScope::Device))));
    uint32_t flags = constant(0, allMemory, allMemory);
    // Intel's compiler takes no notice of the memory scope of a sub-group's barrier.
    auto fence = [&](AtomicOrdering order) {
      if (seeing != waiting)
        instruction("MemoryBarrier", call.getType(), {builder_.getInt32(seeing), semantics(order, flags)});
    };
    fence(AtomicOrdering::Release);
    Value *meeting = instruction(
        "ControlBarrier", call.getType(),
        {builder_.getInt32(waiting), builder_.getInt32(waiting), semantics(AtomicOrdering::AcquireRelease, flags)});
    fence(AtomicOrdering::Acquire);
    return meeting;
  }

  Instruction &original_;
  IRBuilder<> builder_;
  const bool hasImages_;
};

} // namespace

void lowerSynchronizationToSpirv(Function &function) {
  bool hasImages = any_of(function.args(), [](const Argument &given) { return given.getType()->isTargetExtTy(); });
  for (Instruction *instruction : instructionsOf<Instruction>(function))
    if (Value *replacement = SynchronizationWriter(*instruction, hasImages).write())
      replaceAndErase(*instruction, replacement);
}

} // namespace weftc
