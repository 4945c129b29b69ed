// A product or a convolution is deferred like an elementwise operation. The elementwise kernel that would read its
// result becomes its epilogue instead, so that a bias, an activation and a residual cost no pass over memory.
#pragma once

#include "tensor/engine/storage.h"

namespace weft::tensor::detail {

/// A kernel whose results are rows of `columns` elements, one after the other in memory.
///
/// It is declared as `ENTRY(FUSED_PARAMETERS, a pointer for each of the expression's inputs, the launch's
/// arguments...)`, and hands each result, of the recipe's dtype, to `FINISH(row, column, value)`. `TARGET(row, column)`
/// is where that will store.
struct Producer {
  Recipe recipe;
  int64_t columns;
  Launch launch; ///< With the last arguments and the range.
};

/// Defers the producer. The inputs are computed now.
View produce(const char *name, Producer producer, const std::vector<View> &inputs, DType dtype, Layout layout);

/// A deferred producer among the expression's sources that nothing else will read, or null. Whatever lies between the
/// two and has other readers is computed first, and takes the producer for itself.
Storage *findProducer(const Expression &expression);

} // namespace weft::tensor::detail
