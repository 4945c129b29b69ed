#include "compiler/cpu/tune/segment_prefetch.h"

#include "compiler/common/ir.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/PatternMatch.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace weftc {
namespace {

/// From the segment's start: two lines, a few short segments ahead.
constexpr std::array<int64_t, 2> prefetchedOffsets{512, 576};

/// The first value of an index that counts up by one from an offset in global memory. Null for any other.
Value *segmentStart(Value *index, const Loop &loop) {
  auto *counter = dyn_cast<PHINode>(index);
  if (!counter || counter->getParent() != loop.getHeader() ||
      !match(counter->getIncomingValueForBlock(loop.getLoopLatch()), m_Add(m_Specific(counter), m_One())))
    return nullptr;
  Value *start = counter->getIncomingValueForBlock(loop.getLoopPredecessor()), *source = nullptr;
  bool isRead = match(start, m_ZExtOrSExtOrSelf(m_Load(m_Value(source))));
  return isRead && source->getType()->getPointerAddressSpace() == GlobalSpace ? start : nullptr;
}

void prefetchBefore(const Loop &loop, LoadInst &load) {
  auto *element = dyn_cast<GetElementPtrInst>(load.getPointerOperand());
  if (!element || element->getNumIndices() != 1 || element->getAddressSpace() != GlobalSpace ||
      !loop.isLoopInvariant(element->getPointerOperand()))
    return;
  Value *start = segmentStart(element->getOperand(1), loop);
  if (!start) return;
  IRBuilder<> builder(loop.getLoopPredecessor()->getTerminator());
  Value *first = builder.CreateGEP(element->getSourceElementType(), element->getPointerOperand(), start);
  for (int64_t offset : prefetchedOffsets) createPrefetch(builder, first, offset);
}

} // namespace

void prefetchSegments(Function &entry) {
  DominatorTree dominators(entry);
  LoopInfo loops(dominators);
  for (LoadInst *load : instructionsOf<LoadInst>(entry))
    if (const Loop *loop = loops.getLoopFor(load->getParent());
        loop && loop->isInnermost() && loop->getLoopPredecessor() && loop->getLoopLatch())
      prefetchBefore(*loop, *load);
}

} // namespace weftc
