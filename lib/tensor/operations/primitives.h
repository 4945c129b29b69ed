// Scan, compaction, sort and search on a device. They take vectors, and record no history.
#pragma once

#include "tensor/state.h"

namespace weft::tensor::detail {

/// Positions are `Int32`.
inline constexpr int64_t maxStored = INT32_MAX - 1;

/// The sum of the elements before each, and then the sum of all.
Tensor prefixSums(const Tensor &counts, DType dtype);

/// The positions of the true elements. It waits for the stream, to learn their number.
Tensor compact(const Tensor &mask, DType dtype);

struct Sorted {
  Tensor keys;
  Tensor order; ///< Where each key was. Equal keys keep their order.
};

/// The keys are `Int64`, from zero up to but not including `limit`.
Sorted sortKeys(const Tensor &keys, int64_t limit);

/// Where each run of equal keys starts, and then where the last one ends. It waits for the stream.
Tensor runStarts(const Tensor &sorted);

/// The keys in order, each once. It waits for the stream.
Tensor distinctKeys(const Tensor &keys, int64_t limit);

/// For each number from zero up to and including `limit`, how many of the sorted keys are less. All are below that.
Tensor keyStarts(const Tensor &sorted, int64_t limit, DType dtype);

/// For each query, in its shape, the position of that key, or -1.
Tensor findKeys(const Tensor &sorted, const Tensor &queries);

} // namespace weft::tensor::detail
