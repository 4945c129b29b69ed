// What built-in functions need from a target. The compiler lowers these calls after inlining; all else in this folder
// is portable OpenCL C.
#pragma once

#define PURE __attribute__((const))
#define CONVERGENT __attribute__((convergent))

// `dimension` must be the literal 0, 1 or 2.
PURE size_t __weft_global_id(uint dimension);
PURE size_t __weft_global_size(uint dimension);
PURE size_t __weft_global_offset(uint dimension);
PURE size_t __weft_local_id(uint dimension);
PURE size_t __weft_local_size(uint dimension);
PURE size_t __weft_enqueued_local_size(uint dimension);
PURE size_t __weft_group_id(uint dimension);
PURE size_t __weft_group_count(uint dimension);
PURE size_t __weft_local_linear_id(void);
PURE uint __weft_dimensions(void);

/// Waits for the work-group, and orders its accesses to all memory.
CONVERGENT void __weft_barrier(void);

/// Whether `fma` is one instruction. If not, `__builtin_fma` is still exact but slow, and `a * b + c` rounds twice.
PURE bool __weft_has_fma(void);

/// Whether `__weft_rsqrt_estimate` may be called.
PURE bool __weft_has_rsqrt_estimate(void);

/// 1 / sqrt(x) with a relative error below 2^-14, denormals included; exact for zeros, infinities and NaN.
PURE float __weft_rsqrt_estimate(float x);
