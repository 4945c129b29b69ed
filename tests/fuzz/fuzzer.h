#pragma once

#include <cstdlib>
#include <string_view>

/// Each fuzzer has its own.
void fuzz(std::string_view bytes);

inline void insist(bool holds) {
  if (!holds) std::abort();
}
