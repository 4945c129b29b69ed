#pragma once

#include "support/arithmetic.h"

#include <CL/cl_ext_weft.h>

#include <string_view>
#include <vector>

namespace weft {

struct ElementType {
  std::string_view name;
  uint32_t bits;
};

/// Throws for a number that names none.
const ElementType &elementType(cl_tensor_datatype_exp type);

/// A checked descriptor, with its layout turned into strides.
struct Tensor {
  struct Axis {
    uint64_t size = 1;
    uint64_t stride = 0; ///< In elements. Zero if the size is 1, so that layouts that act alike are equal.

    bool operator==(const Axis &) const = default;
  };

  cl_tensor_datatype_exp type = 0;
  std::vector<Axis> axes; ///< Outermost first.
  bool isMutable = false;

  std::vector<uint64_t> shape() const;
  /// From the first element to the end of the last. Saturates.
  uint64_t bytes() const;
  /// True if each stride steps over all the axes with smaller ones.
  bool hasDistinctElements() const;
};

} // namespace weft
