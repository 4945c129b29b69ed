// All use of OpenCL. Each call works in a process of its own, so that one driver's threads and caches cannot affect
// another's figures, and a crash loses only one of them.
#pragma once

#include "bench/case.h"
#include "bench/results.h"

namespace weft::bench {

struct Effort {
  bool checkOnly = false;
  double steadySeconds = 0.4;  ///< How long a kernel is launched again and again.
  unsigned limitSeconds = 120; ///< For all the rest of one measurement.
};

/// The platforms that have a device, with Weft first. Each is measured on its CPU device, or else on its first.
std::vector<Platform> installedPlatforms();

Measurement measure(const Platform &platform, const std::string &kernel, const std::string &source, const Case &task,
                    const Effort &effort);

} // namespace weft::bench
