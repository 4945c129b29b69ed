// As much of OpenCL C as the benchmark's kernels use, in CUDA C++ and as a programmer for CUDA would write it.
#include <cfloat>
#include <cuda_fp16.h>

using uchar = unsigned char;
using uint = unsigned;

#define DEVICE static __device__ __forceinline__
#define M_SQRT1_2_F 0.70710678f

DEVICE uint along(uint3 values, int axis) { return axis == 0 ? values.x : axis == 1 ? values.y : values.z; }
DEVICE size_t get_local_id(int axis) { return along(threadIdx, axis); }
DEVICE size_t get_local_size(int axis) { return along(blockDim, axis); }
DEVICE size_t get_group_id(int axis) { return along(blockIdx, axis); }
DEVICE size_t get_global_size(int axis) { return along(gridDim, axis) * along(blockDim, axis); }
DEVICE size_t get_global_id(int axis) { return along(blockIdx, axis) * along(blockDim, axis) + along(threadIdx, axis); }
DEVICE uint get_sub_group_local_id() { return threadIdx.x % 32; }

/// The host passes an offset into the dynamic shared memory.
template <class Element> struct LocalPointer {
  uint offset;

  __device__ Element &operator[](size_t index) const {
    extern __shared__ __align__(16) char dynamicBytes[];
    return reinterpret_cast<Element *>(dynamicBytes + offset)[index];
  }
};

struct alignas(8) Float2 {
  float x, y;

  Float2() = default;
  __device__ Float2(float x, float y) : x(x), y(y) {}
};
DEVICE Float2 operator+(Float2 a, Float2 b) { return {a.x + b.x, a.y + b.y}; }
DEVICE Float2 operator-(Float2 a, Float2 b) { return {a.x - b.x, a.y - b.y}; }
DEVICE Float2 operator*(Float2 a, float b) { return {a.x * b, a.y * b}; }

struct alignas(16) Float3 {
  float x, y, z;

  Float3() = default;
  __device__ Float3(float all) : x(all), y(all), z(all) {}
  __device__ Float3(float x, float y, float z) : x(x), y(y), z(z) {}
  __device__ void operator+=(Float3 other) { x += other.x, y += other.y, z += other.z; }
  __device__ void operator-=(Float3 other) { x -= other.x, y -= other.y, z -= other.z; }
};
DEVICE Float3 operator-(Float3 a, Float3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
DEVICE Float3 operator*(Float3 a, Float3 b) { return {a.x * b.x, a.y * b.y, a.z * b.z}; }
DEVICE float dot(Float3 a, Float3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
DEVICE Float3 normalize(Float3 a) { return a * rsqrtf(dot(a, a)); }

union Float4 {
  struct {
    float x, y, z, w;
  };
  Float3 xyz;

  Float4() = default;
  __device__ Float4(float all) : Float4(all, all, all, all) {}
  __device__ Float4(float a, float b, float c, float d) { x = a, y = b, z = c, w = d; }
};
DEVICE float dot(Float4 a, Float4 b) { return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; }
DEVICE Float4 convert_float4(uchar4 a) { return Float4(a.x, a.y, a.z, a.w); }
DEVICE void vstore4(Float4 a, size_t index, float *to) {
  to += 4 * index;
  to[0] = a.x, to[1] = a.y, to[2] = a.z, to[3] = a.w;
}

DEVICE uchar convert_uchar_sat_rte(float x) { return min(__float2uint_rn(x), 255U); }
DEVICE int clamp(int x, int low, int high) { return min(max(x, low), high); }
DEVICE uint rotate(uint x, uint count) { return __funnelshift_l(x, x, count); }
DEVICE uint bitselect(uint a, uint b, uint choice) { return a & ~choice | b & choice; }
DEVICE uint atomic_inc(uint *counter) { return atomicAdd(counter, 1); }
DEVICE half2 fma(half2 a, half2 b, half2 c) { return __hfma2(a, b, c); }
DEVICE half2 fmax(half2 a, half2 b) { return __hmax2(a, b); }
DEVICE float vload_half(size_t index, const half *from) { return __half2float(from[index]); }
DEVICE void vstore_half(float x, size_t index, half *to) { to[index] = __float2half(x); }

// Each warp is whole.
DEVICE float sub_group_broadcast(float x, uint lane) { return __shfl_sync(~0U, x, lane); }
DEVICE float sub_group_reduce_add(float x) {
  for (int step = 16; step > 0; step /= 2) x += __shfl_xor_sync(~0U, x, step);
  return x;
}
DEVICE int sub_group_scan_inclusive_add(int x) {
  for (int step = 1; step < 32; step *= 2)
    if (int earlier = __shfl_up_sync(~0U, x, step); get_sub_group_local_id() >= step) x += earlier;
  return x;
}

/// The texture has the sampler in it.
using image2d_t = cudaTextureObject_t;
using sampler_t = int;
enum { CLK_NORMALIZED_COORDS_FALSE, CLK_ADDRESS_CLAMP_TO_EDGE, CLK_FILTER_LINEAR };
DEVICE Float4 read_imagef(image2d_t image, sampler_t, Float2 at) {
  float4 texel = tex2D<float4>(image, at.x, at.y);
  return {texel.x, texel.y, texel.z, texel.w};
}

#define float2 Float2
#define float3 Float3
#define float4 Float4
#define kernel extern "C" __global__
#define local __shared__
#define constant const
#define read_only
#define barrier(flags) __syncthreads()
