// Work that is measured as a rate: transfers in bytes a second, and matrix products in operations a second.
#pragma once

#include "bench/runner.h"

namespace weft::bench {

/// Between the host and a buffer, from ordinary memory and from a mapped CL_MEM_ALLOC_HOST_PTR, and between buffers.
std::vector<Row> measureTransfers(const std::vector<Platform> &platforms, const Effort &effort);

/// By the built-in kernel matmul_exp, or by cuBLAS.
std::vector<Row> measureProducts(const std::vector<Platform> &platforms, const Effort &effort);

} // namespace weft::bench
