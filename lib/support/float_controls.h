#pragma once

#include <fpu_control.h>
#include <xmmintrin.h>

#include <cfenv>

namespace weft {

/// For SSE: round to nearest, keep denormals, mask all exceptions.
inline constexpr unsigned defaultFloatControls = _MM_MASK_MASK;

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
  static bool areDefault() {
    fpu_control_t x87 = 0; // The C library's printf rounds as this says.
    _FPU_GETCW(x87);
    return (_mm_getcsr() & ~_MM_EXCEPT_MASK) == defaultFloatControls && x87 == _FPU_DEFAULT;
  }

  const bool wereDefault_ = areDefault();
  /// With the flags, since the x87 would trap later on one that was raised meanwhile.
  std::fenv_t saved_;
};

} // namespace weft
