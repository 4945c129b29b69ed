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

/// Eight bytes for each work-item of the group, for the work-group functions. Only for kernels that have a barrier.
PURE global ulong *__weft_group_exchange(void);

/// The size of every sub-group but a group's last: a constant power of two up to 32. Sub-groups are consecutive in the
/// linear local id.
PURE uint __weft_sub_group_width(void);
PURE uint __weft_sub_group_id(void);
PURE uint __weft_sub_group_local_id(void);

/// A bit for each work-item of the sub-group that gets here and passes true.
CONVERGENT uint __weft_ballot(bool predicate);

/// The `value` of the work-item `lane` modulo the width; unspecified if that one does not get here. Cheapest where
/// `lane` is the same for all, or depends only on the sub-group local id.
CONVERGENT uint __weft_shuffle(uint value, uint lane);
CONVERGENT ulong __weft_shuffle_long(ulong value, uint lane);

/// Waits for the sub-group, and orders its accesses to all memory.
CONVERGENT void __weft_sub_group_barrier(void);

/// As `abi::Image` in lib/binary/launch_abi.h.
typedef struct {
  global uchar *pixels;
  ulong rowPitch, slicePitch;
  int width, height, depth, layers;
  ulong surface;
  long levels;
} Image;

// Every overload of `PURE ulong __weft_bits(T)`, for T a sampler or an image type, gives the argument as launch_abi.h
// describes it. A sampler, and the top 16 bits of an image, are usually constants by the time that code is generated.

/// Whether `fma` is one instruction. If not, `__builtin_fma` is still exact but slow, and `a * b + c` rounds twice.
PURE bool __weft_has_fma(void);

/// Of `__weft_rsqrt_estimate`: 8 or 14, or 0 if `rsqrt` should not use it.
PURE int __weft_rsqrt_estimate_bits(void);

/// 1 / sqrt(x) to that many bits, denormals included; exact for zeros, infinities and NaN.
PURE float __weft_rsqrt_estimate(float x);

/// Whether the next two exist, each as one instruction.
PURE bool __weft_has_scale(void);

/// x * 2^n for a whole number n, rounded once.
PURE float __weft_scale_float(float x, float n);
PURE double __weft_scale_double(double x, double n);
