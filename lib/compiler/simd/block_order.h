#pragma once

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

#include <vector>

namespace weftc {

/// A normalised function as an acyclic graph, in the order in which linearised code visits it.
///
/// Each loop has an extra node, its tail, that takes the place of the back edge and leads on to the loop's exits. The
/// order is topological; a loop's nodes are consecutive, and so are the nodes that a block dominates within its loop.
class BlockOrder {
public:
  struct Node {
    llvm::BasicBlock *block; ///< Null for a tail.
    llvm::Loop *loop;        ///< The innermost one, or null.
    unsigned dominator;      ///< The nearest in the same loop; for a header, its preheader.
    llvm::SmallVector<unsigned, 2> successors;
    unsigned postDominator = 0; ///< The nearest.
  };

  explicit BlockOrder(llvm::Function &function);

  const Node &operator[](unsigned index) const { return nodes_[index]; }
  /// The number of nodes, which also stands for the place that returns lead to.
  unsigned end() const { return nodes_.size(); }
  unsigned indexOf(const llvm::BasicBlock *block) const { return blockIndices_.at(block); }
  unsigned tailOf(const llvm::Loop *loop) const { return tailIndices_.at(loop); }
  bool postDominates(unsigned later, unsigned earlier) const;

  const llvm::LoopInfo &loops() const { return loops_; }
  const llvm::DominatorTree &dominators() const { return dominators_; }

private:
  void placeNodes(llvm::Function &function);
  void connect(Node &node) const;

  llvm::DominatorTree dominators_;
  llvm::LoopInfo loops_;
  std::vector<Node> nodes_;
  llvm::DenseMap<const llvm::BasicBlock *, unsigned> blockIndices_;
  llvm::DenseMap<const llvm::Loop *, unsigned> tailIndices_;
};

} // namespace weftc
