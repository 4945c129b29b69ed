#pragma once

#include "compiler/simd/divergence.h"

#include <optional>

namespace weftc {

/// In each lane of a row, a value is `base` plus that lane's constant.
struct LanePattern {
  llvm::Value *base;
  llvm::SmallVector<int64_t, 16> offsets;
  /// The low bits of `base` that are zero. LLVM's own analysis gives up after a few steps.
  unsigned zeros = 0;
};

/// Finds addresses whose lanes lie at fixed but uneven distances, as in sorting networks and FFTs, where the bits of
/// the id are masked and shifted. It relies on the known low bits of the tile's position.
class LanePatterns {
public:
  LanePatterns(const Divergence &divergence, unsigned span, const llvm::DataLayout &layout)
      : divergence_(divergence), span_(span), layout_(layout) {}

  /// Builds the base address in front of the access. Unused code may be left behind.
  std::optional<LanePattern> ofAccess(llvm::Instruction &access);

private:
  std::optional<LanePattern> of(llvm::Value *index);
  std::optional<LanePattern> derive(llvm::Instruction &index);
  std::optional<LanePattern> ofBits(llvm::BinaryOperator &operation, const LanePattern &operand, uint32_t constant);

  const Divergence &divergence_;
  unsigned span_;
  const llvm::DataLayout &layout_;
  /// Bases are i32, and sums hold modulo 2^32.
  llvm::DenseMap<llvm::Value *, std::optional<LanePattern>> indices_;
};

} // namespace weftc
