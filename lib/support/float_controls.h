#pragma once

#include "support/processor/processor.h"

#include <cfenv>

namespace weft {

/// Gives this thread, and those that it starts, the default rounding and no traps, until it is destroyed.
/// Whatever runs on an application's thread needs one, also as the library loads: even `std::filesystem::path` computes
/// with doubles.
class DefaultFloatControls {
public:
  DefaultFloatControls() {
    if (!wereDefault_) [[unlikely]] {
      std::fegetenv(&saved_);
      std::fesetenv(FE_DFL_ENV);
    }
  }
  DefaultFloatControls(const DefaultFloatControls &) = delete;
  ~DefaultFloatControls() {
    if (!wereDefault_) [[unlikely]]
      std::fesetenv(&saved_);
  }

private:
  const bool wereDefault_ = processor::hasDefaultFloatControls();
  /// With the flags, since the x87 would trap later on one that was raised meanwhile.
  std::fenv_t saved_;
};

} // namespace weft
