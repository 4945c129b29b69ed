#pragma once

#include "compiler/simd/divergence.h"
#include "compiler/simd/parts.h"
#include "compiler/simd/remarks.h"
#include "compiler/simd/tile.h"
#include "compiler/simd/vector_unit.h"

#include <llvm/IR/IRBuilder.h>

namespace weftc {

/// One vector of a tile.
struct Instance {
  unsigned column = 0;
  unsigned row = 0;
};

/// What each value of the scalar function has become, and the place where new code goes.
///
/// A value exists once for each instance that it can tell apart: as a vector in each column if it varies in x and as a
/// scalar if not, and for each row if it varies in y. So rows share the work that does not depend on y.
class WideValues {
public:
  WideValues(const Divergence &divergence, Tile tile, const VectorUnit &unit, llvm::LLVMContext &context)
      : builder(context), tile(tile), unit(unit), divergence_(divergence) {}

  const Divergence &divergence() const { return divergence_; }
  Dependence dependence(const llvm::Value *value) const { return divergence_[value]; }
  llvm::SmallVector<Instance> instances(Dependence dependence) const;
  llvm::FixedVectorType *vectorType(llvm::Type *scalar) const { return llvm::FixedVectorType::get(scalar, tile.lanes); }

  /// Appends the parts of the next of the value's instances.
  void define(const llvm::Value *value, llvm::ArrayRef<llvm::Value *> parts);

  /// A vector if the value varies in x, and a scalar if not.
  llvm::Value *get(llvm::Value *value, Instance instance, unsigned part = 0) const;
  llvm::Value *vector(llvm::Value *value, Instance instance, unsigned part = 0);
  /// In the form that a user with the given dependence needs.
  llvm::Value *operand(llvm::Value *value, Instance instance, Dependence user, unsigned part = 0);

  /// Whether a condition holds for any of the work-items that share this instance of a value with that dependence.
  llvm::Value *anyOf(llvm::Value *condition, Instance instance, Dependence dependence);
  /// `anyOf` for the current mask, which is never empty.
  llvm::Value *active(Instance instance, Dependence dependence);
  /// A vector of conditions as an integer with a bit for each lane.
  llvm::Value *bits(llvm::Value *conditions);

  /// Builds `first + step * lane` for a vector's lanes.
  llvm::Constant *sequence(llvm::Type *type, int64_t first, int64_t step) const;
  llvm::AllocaInst *temporary(llvm::Type *type);
  llvm::BasicBlock *newBlock();

  llvm::IRBuilder<> builder;
  const Tile tile;
  const VectorUnit &unit;
  Remarks remarks;
  llvm::Value *mask = nullptr; ///< A value of the scalar function.

private:
  const Divergence &divergence_;
  llvm::DenseMap<const llvm::Value *, llvm::SmallVector<Parts, 1>> values_;
};

/// For the result of `WideValues::active`: whether it is known that all lanes are.
bool isAllTrue(const llvm::Value *condition);

} // namespace weftc
