// The benchmarks. To add one, write kernels/NAME.cl with a kernel called NAME, and list its case in a file of cases/.
#pragma once

#include "bench/case.h"

#include <map>

namespace weft::bench {

/// By kernel name. A case is made only when it is run, because its buffers are large.
using Catalogue = std::map<std::string, Case (*)(Random &)>;

Catalogue gridCases();
Catalogue integerCases();
Catalogue linearAlgebraCases();
Catalogue simulationCases();
Catalogue statisticsCases();

Catalogue allCases();

/// The text of kernels/`name`.cl.
std::string kernelSource(const std::string &name);

} // namespace weft::bench
