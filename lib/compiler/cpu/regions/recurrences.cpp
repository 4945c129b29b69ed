#include "compiler/cpu/regions/recurrences.h"

#include "compiler/common/ir.h"

#include <llvm/Analysis/Utils/Local.h>

using namespace llvm;

namespace weftc {
namespace {

struct Recurrence {
  PHINode *phi;
  Loop *loop;
  /// From the last to the first: the operands through which the phi reaches its next value.
  SmallVector<Use *, 2> path{};

  bool trace(const Divergence &divergence) {
    auto varies = [&](const Use &operand) { return divergence[operand] != Uniform; };
    for (Value *value = phi->getIncomingValueForBlock(loop->getLoopLatch()); value != phi; value = *path.back()) {
      auto *step = dyn_cast<Instruction>(value);
      if (!step || !loop->contains(step) || count_if(step->operands(), varies) != 1) return false;
      path.push_back(find_if(step->operands(), varies));
      bool movesPointer = isa<GetElementPtrInst>(step) && path.back()->getOperandNo() == 0;
      if (!movesPointer && step->getOpcode() != Instruction::Add) return false;
    }
    return true;
  }

  void split() const {
    IRBuilder<> builder(phi);
    bool isPointer = phi->getType()->isPointerTy(), isInBounds = true;
    PHINode *offset = builder.CreatePHI(isPointer ? builder.getInt64Ty() : phi->getType(), 2);
    Value *next = offset;
    for (Use *use : reverse(path)) {
      auto *step = cast<Instruction>(use->getUser());
      builder.SetInsertPoint(step);
      isInBounds &= isPointer && cast<GetElementPtrInst>(step)->isInBounds();
      next = builder.CreateAdd(next, isPointer ? emitGEPOffset(&builder, step->getDataLayout(), step, true)
                                               : step->getOperand(1 - use->getOperandNo()));
    }
    offset->addIncoming(Constant::getNullValue(offset->getType()), loop->getLoopPreheader());
    offset->addIncoming(next, loop->getLoopLatch());
    builder.SetInsertPoint(loop->getHeader()->getFirstInsertionPt());
    Value *first = phi->getIncomingValueForBlock(loop->getLoopPreheader());
    replaceAndErase(*phi, !isPointer   ? builder.CreateAdd(first, offset)
                          : isInBounds ? builder.CreateInBoundsPtrAdd(first, offset)
                                       : builder.CreatePtrAdd(first, offset));
  }
};

} // namespace

void splitRecurrences(ArrayRef<BasicBlock *> resumptions, const Divergence &divergence) {
  const BlockOrder &order = divergence.order();
  SmallVector<Recurrence> found;
  for (Loop *loop : order.loops().getLoopsInPreorder()) {
    if (divergence.splits(order.tailOf(loop)) || divergence.isPartial(loop->getHeader()) ||
        none_of(resumptions, [&](BasicBlock *block) { return loop->contains(block); }))
      continue;
    for (PHINode &phi : loop->getHeader()->phis())
      if (Recurrence recurrence{&phi, loop}; divergence[&phi] != Uniform && recurrence.trace(divergence))
        found.push_back(recurrence);
  }
  for (const Recurrence &recurrence : found) recurrence.split();
}

} // namespace weftc
