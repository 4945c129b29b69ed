#pragma once

#include "devices/common/gpu_stream.h"
#include "devices/cuda/gpu.h"

namespace weft::cuda {

/// A CUDA stream.
std::unique_ptr<driver::GpuQueue> createQueue(Gpu &gpu);

} // namespace weft::cuda
