#pragma once

#include "devices/cuda/api.h"

namespace weft::cuda {

/// Opens libcuda.so.1 the first time, and never closes it. Throws if it is missing or lacks a function.
const Api &api();

/// Throws for a failure, with CUDA's name for it. `action` completes "cannot ...".
void check(Result result, const char *action);

} // namespace weft::cuda
