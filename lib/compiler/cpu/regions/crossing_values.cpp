#include "compiler/cpu/regions/crossing_values.h"

#include "compiler/common/ir.h"

#include <llvm/Transforms/Utils/SSAUpdater.h>

using namespace llvm;

namespace weftc {
namespace {

/// Whether the value is one of `reloads` on every path through `merges`.
bool isOnly(Value *value, const SmallPtrSetImpl<Value *> &reloads, ArrayRef<PHINode *> merges) {
  SetVector<Value *> sources;
  sources.insert(value);
  for (size_t next = 0; next < sources.size(); next++) {
    if (is_contained(merges, sources[next]))
      sources.insert_range(cast<PHINode>(sources[next])->incoming_values());
    else if (!reloads.contains(sources[next]))
      return false;
  }
  return true;
}

} // namespace

Instruction *pointOfUse(const Use &use) {
  auto *user = cast<Instruction>(use.getUser());
  auto *phi = dyn_cast<PHINode>(user);
  return phi ? phi->getIncomingBlock(use)->getTerminator() : user;
}

CrossingValues findCrossingValues(Function &function, ArrayRef<BasicBlock *> resumptions) {
  CrossingValues crossing;
  for (Instruction &value : instructions(function)) {
    SetVector<BasicBlock *> liveIn;
    auto need = [&](BasicBlock *block) {
      if (block != value.getParent()) liveIn.insert(block);
    };
    for (const Use &use : value.uses()) need(pointOfUse(use)->getParent());
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows.
    for (size_t next = 0; next < liveIn.size(); next++) for_each(predecessors(liveIn[next]), need);
    if (liveIn.empty()) continue;
    for (BasicBlock *block : resumptions)
      if (liveIn.contains(block)) crossing[&value].push_back(block);
  }
  return crossing;
}

void carryThroughMemory(Instruction &value, ArrayRef<BasicBlock *> resumptions,
                        function_ref<Value *(IRBuilder<> &)> reload, function_ref<void(IRBuilder<> &, Value *)> save) {
  SmallVector<Use *> uses(make_pointer_range(value.uses()));
  SmallVector<PHINode *> merges;
  SSAUpdater versions(&merges);
  versions.Initialize(value.getType(), "");
  versions.AddAvailableValue(value.getParent(), &value);
  SmallPtrSet<Value *, 4> reloads;
  for (BasicBlock *block : resumptions) {
    IRBuilder<> builder(block, block->begin());
    Value *reloaded = reload(builder);
    versions.AddAvailableValue(block, reloaded);
    reloads.insert(reloaded);
  }
  for (Use *use : uses) versions.RewriteUseAfterInsertions(*use);
  for (BasicBlock *block : resumptions) {
    BasicBlock *before = block->getSinglePredecessor();
    Value *current = versions.GetValueAtEndOfBlock(before);
    if (isOnly(current, reloads, merges)) continue;
    IRBuilder<> builder(before->getTerminator());
    save(builder, current);
  }
}

} // namespace weftc
