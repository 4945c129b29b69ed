#pragma once

#include "compiler/simd/block_order.h"

#include <llvm/ADT/BitVector.h>
#include <llvm/ADT/SetVector.h>

namespace weftc {

/// The directions in which a value may differ between work-items that compute it together.
enum Dependence : unsigned { Uniform = 0, OnX = 1, OnY = 2, OnBoth = 3 };

inline Dependence operator|(Dependence a, Dependence b) { return static_cast<Dependence>(unsigned{a} | unsigned{b}); }

/// Finds which values differ between work-items, and where work-items part ways and meet again.
///
/// Differences start at the markers for the lane and row, at private variables and at side effects. With `seeds`, the
/// work-items are those of a whole group and not of one tile, and the seeds are their ids.
class Divergence {
public:
  using Seed = std::pair<llvm::Value *, Dependence>;

  explicit Divergence(llvm::Function &function, llvm::ArrayRef<Seed> seeds = {});

  const BlockOrder &order() const { return order_; }

  Dependence operator[](const llvm::Value *value) const { return values_.lookup(value); }
  bool variesInX(const llvm::Value *value) const { return (*this)[value] & OnX; }

  /// Of two operands, the one that varies in x if the other does not.
  llvm::Use *varyingOperand(llvm::User &user) const {
    unsigned varying = variesInX(user.getOperand(1));
    return variesInX(user.getOperand(1 - varying)) ? nullptr : &user.getOperandUse(varying);
  }

  /// Whether work-items may take different successors. For a tail: whether they may leave the loop at different times.
  bool splits(unsigned node) const { return splits_[node] != Uniform; }
  /// Whether work-items that have parted may arrive here by different edges, or at different times.
  bool joins(unsigned node) const { return joins_[node] != Uniform; }
  /// Whether some work-items may get here without the others.
  bool isPartial(const llvm::BasicBlock *block) const { return partial_[order_.indexOf(block)]; }

private:
  Dependence evaluate(const llvm::Instruction &instruction) const;
  void raise(llvm::Value *value, Dependence dependence);
  void split(unsigned node, Dependence dependence);
  void join(unsigned node, Dependence dependence);

  BlockOrder order_;
  llvm::DenseMap<const llvm::Value *, Dependence> values_;
  std::vector<Dependence> splits_, joins_;
  llvm::BitVector partial_;
  bool spansTiles_;
  llvm::SetVector<llvm::Instruction *> work_;
};

} // namespace weftc
