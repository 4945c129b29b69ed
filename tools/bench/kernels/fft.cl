// One radix-2 transform of 512 points for each group of 256 work-items.
#define BITS 9
#define N (1 << BITS)
uint reverse_bits(uint i) {
  uint r = 0;
  for (int b = 0; b < BITS; b++) r = r << 1 | (i >> b & 1);
  return r;
}

float2 multiply(float2 a, float2 b) { return (float2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }

kernel void fft(global const float2 *x, global const float2 *twiddle, global float2 *out) {
  local float2 t[N];
  uint l = get_local_id(0), base = get_group_id(0) * N;
  t[reverse_bits(l)] = x[base + l];
  t[reverse_bits(l + N / 2)] = x[base + l + N / 2];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint stage = 0; stage < BITS; stage++) {
    uint span = 1 << stage, k = l & (span - 1), i = (l >> stage << (stage + 1)) + k;
    float2 a = t[i], b = multiply(t[i + span], twiddle[k << (BITS - 1 - stage)]);
    t[i] = a + b;
    t[i + span] = a - b;
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  out[base + l] = t[l];
  out[base + l + N / 2] = t[l + N / 2];
}
