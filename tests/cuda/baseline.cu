// Kernels of tools/bench/kernels, line for line in CUDA C.
using uint = unsigned;

#define KERNEL extern "C" __global__ void
#define GLOBAL_X (blockIdx.x * blockDim.x + threadIdx.x)
#define GLOBAL_Y (blockIdx.y * blockDim.y + threadIdx.y)

KERNEL bitonic(const uint *x, uint *out) {
  __shared__ uint t[512];
  uint l = threadIdx.x, base = blockIdx.x * 512;
  t[l] = x[base + l];
  t[l + 256] = x[base + l + 256];
  for (uint size = 2; size <= 512; size *= 2)
    for (uint stride = size / 2; stride > 0; stride /= 2) {
      __syncthreads();
      uint i = 2 * l - (l & (stride - 1)), a = t[i], b = t[i + stride];
      if ((a > b) == ((i & size) == 0)) {
        t[i] = b;
        t[i + stride] = a;
      }
    }
  __syncthreads();
  out[base + l] = t[l];
  out[base + l + 256] = t[l + 256];
}

static __device__ float cdf(float d) { return 0.5f * erfcf(-d * 0.70710678f); }

KERNEL black_scholes(const float *spot, const float *strike, const float *years, float *out, float rate, float vol) {
  size_t i = GLOBAL_X;
  float s = spot[i], k = strike[i], t = years[i], root = vol * sqrtf(t);
  float d1 = (logf(s / k) + (rate + 0.5f * vol * vol) * t) / root;
  out[i] = s * cdf(d1) - k * expf(-rate * t) * cdf(d1 - root);
}

static __device__ int clamp(int x, int low, int high) { return min(max(x, low), high); }

KERNEL blur(const float *src, const float *w, float *out, int n, int r) {
  int x = GLOBAL_X, y = GLOBAL_Y;
  float sum = 0;
  for (int j = -r; j <= r; j++)
    for (int i = -r; i <= r; i++)
      sum += w[(j + r) * (2 * r + 1) + i + r] * src[clamp(y + j, 0, n - 1) * n + clamp(x + i, 0, n - 1)];
  out[y * n + x] = sum;
}

static __device__ uint rotate(uint x, uint count) { return __funnelshift_l(x, x, count); }

static __device__ void quarter(uint *s, int a, int b, int c, int d) {
  s[a] += s[b], s[d] = rotate(s[d] ^ s[a], 16);
  s[c] += s[d], s[b] = rotate(s[b] ^ s[c], 12);
  s[a] += s[b], s[d] = rotate(s[d] ^ s[a], 8);
  s[c] += s[d], s[b] = rotate(s[b] ^ s[c], 7);
}

KERNEL chacha(const uint *key, uint *out, int rounds) {
  uint s[16], digest = 0;
  for (int i = 0; i < 16; i++) s[i] = key[i];
  s[12] = GLOBAL_X;
  for (int r = 0; r < rounds; r += 2) {
    for (int i = 0; i < 4; i++) quarter(s, i, 4 + i, 8 + i, 12 + i);
    for (int i = 0; i < 4; i++) quarter(s, i, 4 + (i + 1) % 4, 8 + (i + 2) % 4, 12 + (i + 3) % 4);
  }
  for (int i = 0; i < 16; i++) digest ^= s[i];
  out[GLOBAL_X] = digest;
}

KERNEL gemm_naive(const float *a, const float *b, float *out, int n) {
  int col = GLOBAL_X, row = GLOBAL_Y;
  float sum = 0;
  for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + col];
  out[row * n + col] = sum;
}

KERNEL gemm_tiled(const float *a, const float *b, float *out, int n) {
  constexpr int T = 16;
  __shared__ float ta[T][T], tb[T][T];
  int lx = threadIdx.x, ly = threadIdx.y;
  int col = GLOBAL_X, row = GLOBAL_Y;
  float sum = 0;
  for (int t = 0; t < n; t += T) {
    ta[ly][lx] = a[row * n + t + lx];
    tb[ly][lx] = b[(t + ly) * n + col];
    __syncthreads();
    for (int k = 0; k < T; k++) sum += ta[ly][k] * tb[k][lx];
    __syncthreads();
  }
  out[row * n + col] = sum;
}

KERNEL gemv(const float *a, const float *x, float *out, int n) {
  int row = GLOBAL_X;
  float sum = 0;
  for (int k = 0; k < n; k++) sum += a[row * n + k] * x[k];
  out[row] = sum;
}

KERNEL grayscale(const uchar4 *rgba, unsigned char *out) {
  size_t i = GLOBAL_X;
  uchar4 p = rgba[i];
  out[i] = min(__float2uint_rn(p.x * 0.25f + p.y * 0.625f + p.z * 0.125f + p.w * 0.0f), 255U);
}

KERNEL histogram(const unsigned char *x, uint *out, uint n) {
  __shared__ uint bins[256];
  uint l = threadIdx.x;
  bins[l] = 0;
  __syncthreads();
  for (uint i = GLOBAL_X; i < n; i += gridDim.x * blockDim.x) atomicAdd(&bins[x[i]], 1);
  __syncthreads();
  out[GLOBAL_X] = bins[l];
}

KERNEL mandelbrot(int *out, int n, int limit) {
  int px = GLOBAL_X, py = GLOBAL_Y, i = 0;
  float cx = 3.0f * px / n - 2.0f, cy = 3.0f * py / n - 1.5f, x = 0, y = 0;
  while (i < limit && x * x + y * y <= 4.0f) {
    float t = x * x - y * y + cx;
    y = 2 * x * y + cy;
    x = t;
    i++;
  }
  out[py * n + px] = i;
}

KERNEL nbody(const float4 *body, float4 *out, int n) {
  float4 p = body[GLOBAL_X], acc{};
  for (int j = 0; j < n; j++) {
    float4 q = body[j];
    float3 d{q.x - p.x, q.y - p.y, q.z - p.z};
    float inv = rsqrtf(d.x * d.x + d.y * d.y + d.z * d.z + 0.01f), pull = q.w * inv * inv * inv;
    acc.x += d.x * pull, acc.y += d.y * pull, acc.z += d.z * pull;
  }
  out[GLOBAL_X] = acc;
}

KERNEL reduce_tree(const float *x, float *out) {
  extern __shared__ float part[];
  uint l = threadIdx.x;
  part[l] = x[GLOBAL_X];
  __syncthreads();
  for (uint s = blockDim.x / 2; s > 0; s >>= 1) {
    if (l < s) part[l] += part[l + s];
    __syncthreads();
  }
  if (l == 0) out[blockIdx.x] = part[0];
}

KERNEL saxpy(const float *x, const float *y, float *out, float a, int n) {
  int i = GLOBAL_X;
  if (i < n) out[i] = a * x[i] + y[i];
}

KERNEL scan(const int *x, int *out) {
  __shared__ int t[256];
  int l = threadIdx.x;
  t[l] = x[GLOBAL_X];
  for (int d = 1; d < 256; d *= 2) {
    __syncthreads();
    int v = l >= d ? t[l - d] : 0;
    __syncthreads();
    t[l] += v;
  }
  out[GLOBAL_X] = t[l];
}

KERNEL softmax(const float *x, float *out, int cols) {
  constexpr int G = 128;
  __shared__ float part[G];
  int l = threadIdx.x, base = blockIdx.x * cols;
  float top = -INFINITY, sum = 0;
  for (int i = l; i < cols; i += G) top = fmaxf(top, x[base + i]);
  part[l] = top;
  for (int s = G / 2; s > 0; s /= 2) {
    __syncthreads();
    if (l < s) part[l] = fmaxf(part[l], part[l + s]);
  }
  __syncthreads();
  top = part[0];
  __syncthreads();
  for (int i = l; i < cols; i += G) sum += expf(x[base + i] - top);
  part[l] = sum;
  for (int s = G / 2; s > 0; s /= 2) {
    __syncthreads();
    if (l < s) part[l] += part[l + s];
  }
  __syncthreads();
  for (int i = l; i < cols; i += G) out[base + i] = expf(x[base + i] - top) / part[0];
}

KERNEL spmv(const int *start, const int *col, const float *val, const float *x, float *out) {
  int row = GLOBAL_X;
  float sum = 0;
  for (int j = start[row]; j < start[row + 1]; j++) sum += val[j] * x[col[j]];
  out[row] = sum;
}

KERNEL stencil(const float *u, float *out, int n) {
  int x = GLOBAL_X, y = GLOBAL_Y, i = y * n + x;
  if (x == 0 || y == 0 || x == n - 1 || y == n - 1) {
    out[i] = u[i];
    return;
  }
  out[i] = 0.2f * (u[i] + u[i - 1] + u[i + 1] + u[i - n] + u[i + n]);
}

KERNEL transpose(const float *src, float *out, int n) {
  __shared__ float tile[16][17];
  int lx = threadIdx.x, ly = threadIdx.y, gx = blockIdx.x * 16, gy = blockIdx.y * 16;
  tile[ly][lx] = src[(gy + ly) * n + gx + lx];
  __syncthreads();
  out[(gx + ly) * n + gy + lx] = tile[lx][ly];
}

KERNEL waves_fp64(const double *x, double *out) {
  size_t i = GLOBAL_X;
  double sum = 0;
  for (int k = 1; k <= 8; k++) sum += sin(k * x[i]) * exp(-x[i] / k) + pow(x[i], 0.1 * k);
  out[i] = sum;
}
