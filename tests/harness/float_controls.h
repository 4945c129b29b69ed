// The floating-point controls of the vector unit, which the C library gives no way to read or to flush with.
#pragma once

#ifdef __x86_64__
#include <xmmintrin.h>
#else
#include <fpu_control.h>
#endif

namespace weft::test {

#ifdef __x86_64__
inline constexpr unsigned flushesToZero = 0x8040, roundsUp = _MM_ROUND_UP;

inline unsigned floatControls() { return _mm_getcsr() & ~_MM_EXCEPT_MASK; }
inline void setFloatControls(unsigned controls) { _mm_setcsr(controls); }
#else
inline constexpr unsigned flushesToZero = 1 << 24, roundsUp = 1 << 22;

inline unsigned floatControls() {
  unsigned long controls = 0;
  _FPU_GETCW(controls);
  return controls;
}
inline void setFloatControls(unsigned long controls) { _FPU_SETCW(controls); }
#endif

} // namespace weft::test
