#include "compiler/cpu/tune/private_atomics.h"

#include "compiler/common/buffer_facts.h"
#include "compiler/common/ir.h"
#include "compiler/cpu/lower/item_function.h"
#include "compiler/simd/widen_serial.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/LoopUtils.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

using namespace llvm;
using weft::abi::Launch;

namespace weftc {
namespace {

/// Holds the offset of the buffer's address among the kernel's arguments.
constexpr StringRef markName = "weft.private";

/// Elements that are cleared, and skipped when untouched, at once.
constexpr unsigned lineLength = 16;

std::optional<uint64_t> argumentOf(const AtomicRMWInst &update) {
  const auto *buffer = dyn_cast<LoadInst>(getUnderlyingObject(update.getPointerOperand()));
  if (!buffer) return std::nullopt;
  int64_t offset = 0, field = 0;
  const DataLayout &layout = update.getDataLayout();
  const auto *block = dyn_cast<LoadInst>(GetPointerBaseWithConstantOffset(buffer->getPointerOperand(), offset, layout));
  if (!block) return std::nullopt;
  const Value *launch = GetPointerBaseWithConstantOffset(block->getPointerOperand(), field, layout);
  if (launch != update.getFunction()->getArg(LaunchParameter) || field != offsetof(Launch, arguments))
    return std::nullopt;
  return offset;
}

bool canWait(const AtomicRMWInst &update) {
  return update.use_empty() && update.getOrdering() == AtomicOrdering::Monotonic &&
         reductionFor(update.getOperation()) && argumentOf(update);
}

bool isOutsideOf(const Instruction &access, const Value *buffer) {
  return all_of(access.operand_values(), [&](const Value *operand) {
    return !operand->getType()->isPointerTy() || isa<Function>(operand) || areInDifferentObjects(operand, buffer);
  });
}

bool isLocal(const Instruction &access) {
  return any_of(access.operand_values(), [](const Value *operand) {
    return operand->getType()->isPointerTy() && operand->getType()->getPointerAddressSpace() == LocalSpace;
  });
}

/// Stands in for the first elements of one buffer.
class Table {
public:
  Table(Function &entry, uint64_t argument, const AtomicRMWInst &sample, uint64_t bytes)
      : type_(sample.getType()), elementBytes_(type_->getIntegerBitWidth() / 8),
        merge_(sample.getOperation() == AtomicRMWInst::Sub ? AtomicRMWInst::Add : sample.getOperation()),
        neutral_(getReductionIdentity(*reductionFor(merge_), type_, {})) {
    IRBuilder<> builder(&*entry.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    uint64_t maxLines = std::max<uint64_t>(bytes / elementBytes_ / lineLength, 1);
    elements_ = builder.CreateAlloca(ArrayType::get(lineType(), maxLines));
    Value *arguments = loadLaunchField(builder, builder.getPtrTy(), offsetof(Launch, arguments));
    buffer_ = builder.CreateLoad(sample.getPointerOperand()->getType(),
                                 builder.CreateConstGEP1_64(builder.getInt8Ty(), arguments, argument));

    // With no more elements than work-items, a small launch pays little for its table.
    Value *items = builder.CreateSub(entry.getArg(4), entry.getArg(3));
    for (unsigned dimension = 0; dimension < 3; dimension++)
      items = builder.CreateMul(items,
                                loadLaunchField(builder, builder.getInt64Ty(), offsetof(Launch, localSize), dimension));
    lines_ = builder.CreateAdd(builder.CreateUDiv(items, builder.getInt64(lineLength)), builder.getInt64(1));
    lines_ = builder.CreateBinaryIntrinsic(Intrinsic::umin, lines_, builder.getInt64(maxLines));
    Value *line = repeat(builder, lines_);
    builder.CreateStore(builder.CreateVectorSplat(lineLength, neutral_),
                        builder.CreateGEP(lineType(), elements_, line));
  }

  void divert(AtomicRMWInst &update) const {
    IRBuilder<> builder(&update);
    Value *offset = builder.CreatePtrDiff(builder.getInt8Ty(), update.getPointerOperand(), buffer_);
    Value *end = builder.CreateMul(lines_, builder.getInt64(lineLength * elementBytes_));
    Instruction *inside = nullptr, *outside = nullptr;
    // A pointer argument need not be aligned for the type that the kernel casts it to.
    Value *isElement = builder.CreateIsNull(builder.CreateAnd(offset, elementBytes_ - 1));
    SplitBlockAndInsertIfThenElse(builder.CreateAnd(builder.CreateICmpULT(offset, end), isElement),
                                  update.getIterator(), &inside, &outside);
    update.moveBefore(outside->getIterator());
    builder.SetInsertPoint(inside);
    Value *element = builder.CreatePtrAdd(elements_, offset), *old = builder.CreateLoad(type_, element);
    builder.CreateStore(buildAtomicRMWValue(update.getOperation(), builder, old, update.getValOperand()), element);
  }

  /// Untouched elements are skipped, which also keeps this within the buffer.
  void mergeBefore(Instruction &end) const {
    IRBuilder<> builder(&end);
    Value *line = repeat(builder, lines_);
    Value *all = builder.CreateLoad(lineType(), builder.CreateGEP(lineType(), elements_, line));
    onlyIf(builder, builder.CreateOrReduce(builder.CreateICmpNE(all, builder.CreateVectorSplat(lineLength, neutral_))));
    Value *first = builder.CreateMul(line, builder.getInt64(lineLength));
    Value *place = repeat(builder, builder.getInt64(lineLength)), *index = builder.CreateAdd(first, place);
    Value *value = builder.CreateLoad(type_, builder.CreateGEP(type_, elements_, index));
    onlyIf(builder, builder.CreateICmpNE(value, neutral_));
    builder.CreateAtomicRMW(merge_, builder.CreateGEP(type_, buffer_, index), value, {}, AtomicOrdering::Monotonic);
  }

private:
  /// Moves the builder into a new loop, and returns its index.
  static Value *repeat(IRBuilder<> &builder, Value *count) {
    auto [body, index] = SplitBlockAndInsertSimpleForLoop(count, builder.GetInsertPoint());
    builder.SetInsertPoint(body);
    return index;
  }

  static void onlyIf(IRBuilder<> &builder, Value *condition) {
    builder.SetInsertPoint(SplitBlockAndInsertIfThen(condition, builder.GetInsertPoint(), false));
  }

  Type *lineType() const { return FixedVectorType::get(type_, lineLength); }

  Type *type_;
  uint64_t elementBytes_;
  AtomicRMWInst::BinOp merge_;
  Value *neutral_, *elements_, *buffer_, *lines_;
};

} // namespace

void markPrivateAtomics(Function &item) {
  SmallVector<Instruction *> others;
  SmallVector<AtomicRMWInst *> updates;
  SmallDenseMap<uint64_t, AtomicRMWInst *> samples;
  for (Instruction &instruction : instructions(item)) {
    if (auto *update = dyn_cast<AtomicRMWInst>(&instruction); update && canWait(*update)) {
      const AtomicRMWInst *sample = samples.try_emplace(*argumentOf(*update), update).first->second;
      if (sample->getType() != update->getType() ||
          reductionFor(sample->getOperation()) != reductionFor(update->getOperation()))
        return;
      updates.push_back(update);
    } else if ((instruction.isAtomic() || instruction.isVolatile()) && !isLocal(instruction)) {
      return;
    } else if (instruction.mayReadOrWriteMemory()) {
      others.push_back(&instruction);
    }
  }
  for (const AtomicRMWInst *sample : samples.values()) {
    auto isOutside = [&](const Instruction *other) {
      return other == sample || isOutsideOf(*other, sample->getPointerOperand());
    };
    if (!all_of(others, isOutside) || !all_of(samples.values(), isOutside)) return;
  }
  IRBuilder<> constants(item.getContext());
  for (AtomicRMWInst *update : updates)
    update->setMetadata(
        markName, MDNode::get(item.getContext(), ConstantAsMetadata::get(constants.getInt64(*argumentOf(*update)))));
}

bool isPrivateAtomic(const Instruction &instruction) { return instruction.getMetadata(markName); }

void privatizeAtomics(Function &entry, uint64_t tableBytes) {
  MapVector<uint64_t, SmallVector<AtomicRMWInst *>> buffers;
  for (AtomicRMWInst *update : instructionsOf<AtomicRMWInst>(entry))
    if (const MDNode *mark = update->getMetadata(markName))
      buffers[mdconst::extract<ConstantInt>(mark->getOperand(0))->getZExtValue()].push_back(update);
  for (const auto &[argument, updates] : buffers) {
    Table table(entry, argument, *updates.front(), tableBytes / buffers.size());
    for (AtomicRMWInst *update : updates) table.divert(*update);
    for (ReturnInst *end : instructionsOf<ReturnInst>(entry)) table.mergeBefore(*end);
  }
}

} // namespace weftc
