// The host's limits, measured with native code on every processor that this process may use.
#pragma once

#include <string>
#include <vector>

namespace weft::bench {

std::string processorName();
std::vector<int> allowedProcessors();

/// Single-precision operations a second with the widest vectors. A multiply-add is two.
double measureFmaPeak();

/// Bytes a second in the faster of reading and copying, when all threads together go over `bytes` of memory again and
/// again. Data that fits in a cache thus gets that cache's rate, as a kernel's does.
double measureMemoryPeak(size_t bytes);

} // namespace weft::bench
