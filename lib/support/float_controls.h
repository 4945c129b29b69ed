#pragma once

#include <fpu_control.h>
#include <xmmintrin.h>

namespace weft {

/// For SSE: round to nearest, keep denormals, mask all exceptions.
inline constexpr unsigned defaultFloatControls = _MM_MASK_MASK;

/// Gives this thread, and those that it starts, the default rounding and no traps, until it is destroyed.
class DefaultFloatControls {
public:
  DefaultFloatControls() {
    _FPU_GETCW(x87_);
    if (!isDefault()) [[unlikely]]
      set(defaultFloatControls, _FPU_DEFAULT);
  }
  DefaultFloatControls(const DefaultFloatControls &) = delete;
  ~DefaultFloatControls() {
    if (!isDefault()) [[unlikely]]
      set(sse_, x87_);
  }

private:
  bool isDefault() const { return (sse_ & ~_MM_EXCEPT_MASK) == defaultFloatControls && x87_ == _FPU_DEFAULT; }

  static void set(unsigned sse, fpu_control_t x87) {
    _mm_setcsr(sse);
    _FPU_SETCW(x87);
  }

  const unsigned sse_ = _mm_getcsr();
  fpu_control_t x87_ = 0; ///< The C library's printf rounds as this says.
};

} // namespace weft
