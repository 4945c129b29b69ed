// cl_khr_kernel_clock. Every scope has the host's clock, in nanoseconds.
#include "services.h"

#define DEFINE_CLOCK(scope)                                                                                            \
  BUILTIN ulong clock_read_##scope(void) { return __weft_serve(CLOCK, 0, 0); }                                         \
  BUILTIN uint2 clock_read_hilo_##scope(void) { return as_uint2(__weft_serve(CLOCK, 0, 0)); }

DEFINE_CLOCK(device)
DEFINE_CLOCK(work_group)
DEFINE_CLOCK(sub_group)
