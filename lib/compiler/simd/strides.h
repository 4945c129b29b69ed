#pragma once

#include "compiler/simd/divergence.h"

#include <optional>

namespace weftc {

/// In each active lane, the value is a base plus `lane * step`.
struct Stride {
  int64_t step = 0;
  /// The sum does not wrap as a signed or an unsigned number, so that extending the value keeps the stride.
  bool exactSigned = false, exactUnsigned = false;
  /// Only likely, as for a clamped index: code that uses the stride must test it.
  bool conditional = false;
  /// The stride is a guess about this very value, and does not follow from its operands' strides.
  bool guessed = false;

  bool operator==(const Stride &) const = default;
};

/// Finds the integers and pointers that change by a constant step from lane to lane.
class Strides {
public:
  /// `unit` has step 1, like the lane marker. `span` is the number of lanes in a row.
  Strides(const Divergence &divergence, unsigned span, const llvm::Value *unit = nullptr);

  std::optional<Stride> operator[](const llvm::Value *value) const;

  /// Makes `load` a guess for `step`: for a value that had this stride before it was stored.
  static void hint(llvm::LoadInst &load, int64_t step);
  static bool hasHint(const llvm::Instruction &load);

private:
  std::optional<Stride> evaluate(const llvm::Instruction &instruction) const;
  std::optional<Stride> ofPhi(const llvm::PHINode &phi) const;
  std::optional<Stride> ofAddress(const llvm::GetElementPtrInst &address) const;
  std::optional<Stride> ofCast(const llvm::CastInst &cast) const;
  std::optional<Stride> ofArithmetic(const llvm::BinaryOperator &operation) const;
  bool isLikelyUniform(const llvm::Value *condition) const;
  std::optional<int64_t> likelyStep(const llvm::Instruction &instruction) const;
  std::optional<int64_t> likelyStep(unsigned opcode, int64_t step, const llvm::Value *operand) const;

  const Divergence &divergence_;
  unsigned span_;
  /// A value that varies in x is absent until it has been visited.
  llvm::DenseMap<const llvm::Value *, std::optional<Stride>> strides_;
};

/// `or disjoint` is an addition that cannot wrap.
bool isAddition(const llvm::Instruction &instruction);

} // namespace weftc
