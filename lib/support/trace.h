// The timeline that WEFT_TRACE asks for, in the JSON form of the Trace Event Format.
#pragma once

#include "support/region.h"

#include <string>
#include <utility>
#include <vector>

namespace weft {

/// As the environment was when the library was loaded.
extern const bool isTracing;

struct TraceSpan {
  std::string track;
  std::string name;
  Interval time; ///< On the clock of `hostTime`.
  std::vector<std::pair<const char *, std::string>> details;
};

/// Any thread may call this. The file is whole after each call, however the process ends.
void trace(const TraceSpan &span);

} // namespace weft
