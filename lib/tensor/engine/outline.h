// All that the source of a fused kernel depends on: its operations and which strides are 0 or 1, but no sizes. Kernels
// are looked up by this, which is far cheaper than writing their source.
#pragma once

#include "tensor/engine/recipe.h"

#include <array>
#include <optional>
#include <string>
#include <vector>

namespace weft::tensor::detail {

struct DeviceState;

/// The kernel's parameters are the scalars, the pointers, the offset and `Other` strides of each access, the sizes of
/// the axes, and those of `Reduction`.
struct Outline {
  /// A value for each position. The last access is written, and those of steps are read.
  struct Step {
    enum class Kind : uint8_t { Scalar, Load, Position, Convert, Call, Produced };

    Kind kind;
    DType dtype;
    uint8_t count = 0;
    std::array<uint16_t, 4> operands{}; ///< An access for `Load` and `Position`, and otherwise earlier steps.
    uint16_t pointer = 0;               ///< Of a `Load`.
    std::string code = {};              ///< Of a `Call`.

    auto operator<=>(const Step &) const = default;
  };

  enum class Stride : uint8_t { Zero, One, Unrolled, Other };

  /// Its parameters are the number of results and of inner parts, then a part's share and the whole length, first of
  /// the outer loop and then of the inner.
  struct Reduction {
    std::string combine;
    size_t neutral;  ///< A step.
    int64_t lanes;   ///< Work-items that share a result.
    int64_t streams; ///< Pieces of the first reduced axis that the inner loop goes through side by side.
    bool isRagged;   ///< They reach beyond its end.
    std::vector<size_t> kept, reduced;

    /// How many of the kept axes lie along the first dimension of the range.
    size_t across() const { return lanes > 1 || kept.empty() ? 0 : 1; }
    auto operator<=>(const Reduction &) const = default;
  };

  size_t axes = 0, accesses = 0;
  size_t result = 0, resultPointer = 0; ///< The step that is stored or reduced, and where it goes.
  bool isLarge = false;                 ///< Indices need 64 bits.
  bool isPadded = false;                ///< The range may be longer than axis 0.
  int64_t unrolled = 0; ///< If set, the size of axis 0, which each work-item goes through. It is also that `Stride`.
  std::vector<Stride> strides; ///< By access, then by axis.
  std::vector<DType> pointers;
  std::vector<Step> steps;
  std::optional<Reduction> reduction;
  std::optional<Recipe>
      producer; ///< Then the steps are its epilogue, and axis 0 is its columns unless it is the only one.
  std::vector<std::string_view> names;   ///< Of the operations, which name the kernel in traces and profiles.
  std::vector<std::string_view> helpers; ///< Text that is never freed.

  auto operator<=>(const Outline &) const = default;
};

std::string sourceOf(const Outline &outline, const DeviceState &device);
/// Without the prelude of its dtype.
std::string sourceOf(const Recipe &recipe, const DeviceState &device);

} // namespace weft::tensor::detail
