#pragma once

#include "CL/core/built_in/product.h"
#include "devices/command.h"

namespace weft {

/// OpenCL C 1.2 for one device, with a kernel for each product, in order. The kernels do not have the products' names.
struct ProductSource {
  std::string text;
  std::vector<driver::Range> ranges; ///< The one that each kernel must run on.
};

ProductSource generateSource(const std::vector<Product> &products, const driver::Capabilities &device);

} // namespace weft
