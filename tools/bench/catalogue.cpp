#include "bench/catalogue.h"

namespace weft::bench {

Catalogue allCases() {
  Catalogue all;
  for (auto theme : {gridCases, integerCases, linearAlgebraCases, simulationCases, statisticsCases}) all.merge(theme());
  return all;
}

std::string kernelSource(const std::string &name) {
  static const std::map<std::string, std::string> sources{
#include "kernel_sources.inc"
  };
  return sources.at(name);
}

} // namespace weft::bench
