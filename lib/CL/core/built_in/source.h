#pragma once

#include "CL/core/built_in/product.h"
#include "devices/command.h"

namespace weft {

/// The last argument of a generated kernel, which the application does not see. It is `Shape` in product.cl.
struct ShapeArgument {
  struct Strides {
    uint64_t batch, row, column;
  };

  uint64_t rows, columns, depth;
  Strides a, b, addend, c;
  uint64_t blockRows, blockColumns, blockDepth;
  uint64_t isReversed;
};

/// How one device computes a product.
struct ProductPlan {
  std::string source; ///< OpenCL C 1.2 with one kernel. It has no size in it, so a device has a fixed set of them.
  driver::Range range;
  ShapeArgument shape;
  bool gainsFromFixedShape; ///< Whether `fixedSource` is much faster.

  /// The source with the shape as constants. It gives the same bits, for a batch of any size.
  std::string fixedSource() const;
};

ProductPlan planProduct(const Product &product, const driver::Capabilities &device);

} // namespace weft
