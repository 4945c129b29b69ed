#include "compiler/simd/block_order.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/CFG.h>

using namespace llvm;

namespace weftc {

BlockOrder::BlockOrder(Function &function) : dominators_(function), loops_(dominators_) {
  placeNodes(function);
  for (Node &node : reverse(nodes_)) {
    connect(node);
    node.postDominator = node.successors.front();
    for (unsigned other : node.successors)
      while (other != node.postDominator) {
        unsigned &earlier = other < node.postDominator ? other : node.postDominator;
        earlier = nodes_[earlier].postDominator;
      }
  }
}

/// Walks the dominator tree, in which a block that lies outside its dominator's loop hangs from that loop's tail.
void BlockOrder::placeNodes(Function &function) {
  using Place = PointerUnion<BasicBlock *, Loop *>;
  DenseMap<Place, SmallVector<Place, 2>> children;
  ReversePostOrderTraversal<Function *> blocks(&function);
  for (BasicBlock *block : drop_begin(blocks)) {
    BasicBlock *dominator = dominators_[block]->getIDom()->getBlock();
    Place parent = dominator;
    for (Loop *left = loops_.getLoopFor(dominator); left && !left->contains(block); left = left->getParentLoop())
      parent = left;
    children[parent].push_back(block);
  }
  for (Loop *loop : loops_.getLoopsInPreorder()) children[loop->getHeader()].push_back(loop);

  SmallVector<std::pair<Place, unsigned>> stack{{&function.getEntryBlock(), 0}};
  while (!stack.empty()) {
    auto [place, dominator] = stack.pop_back_val();
    unsigned parent = end();
    if (auto *block = dyn_cast<BasicBlock *>(place)) {
      blockIndices_[block] = end();
      nodes_.push_back({block, loops_.getLoopFor(block), dominator});
    } else {
      auto *loop = cast<Loop *>(place);
      tailIndices_[loop] = end();
      nodes_.push_back({nullptr, loop, dominator});
      parent = nodes_[dominator].dominator;
    }
    for (Place child : reverse(children[place])) stack.emplace_back(child, parent);
  }
}

void BlockOrder::connect(Node &node) const {
  SmallVector<BasicBlock *> targets;
  if (node.block)
    append_range(targets, successors(node.block));
  else
    node.loop->getUniqueExitBlocks(targets);
  for (BasicBlock *target : targets) {
    bool backEdge = node.loop && target == node.loop->getHeader();
    node.successors.push_back(backEdge ? tailOf(node.loop) : indexOf(target));
  }
  if (targets.empty()) node.successors.push_back(end());
}

bool BlockOrder::postDominates(unsigned later, unsigned earlier) const {
  while (earlier < later) earlier = nodes_[earlier].postDominator;
  return earlier == later;
}

} // namespace weftc
