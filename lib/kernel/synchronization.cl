// Barriers and fences.
#include "builtin.h"

BUILTIN CONVERGENT void barrier(cl_mem_fence_flags) { __weft_barrier(); }

BUILTIN CONVERGENT void work_group_barrier(cl_mem_fence_flags) { __weft_barrier(); }
