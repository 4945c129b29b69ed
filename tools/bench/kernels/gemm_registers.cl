// A group of 8 x 8 work-items makes a 64 x 64 block of the product, 8 x 8 elements each.
#define BLOCK 64
#define DEPTH 16
#define WORK 8
kernel void gemm_registers(global const float4 *a, global const float4 *b, global float *out, int n) {
  local float ta[DEPTH][BLOCK], tb[DEPTH][BLOCK];
  int tx = get_local_id(0), ty = get_local_id(1), id = ty * 8 + tx;
  int col0 = get_group_id(0) * BLOCK, row0 = get_group_id(1) * BLOCK;
  float acc[WORK][WORK] = {{0}}, ra[WORK], rb[WORK];
  for (int k0 = 0; k0 < n; k0 += DEPTH) {
    for (int i = id; i < BLOCK * DEPTH / 4; i += 64) {
      int row = i / (DEPTH / 4), k = i % (DEPTH / 4) * 4;
      float4 v = a[((row0 + row) * n + k0 + k) / 4];
      ta[k][row] = v.x;
      ta[k + 1][row] = v.y;
      ta[k + 2][row] = v.z;
      ta[k + 3][row] = v.w;
      int depth = i / (BLOCK / 4), quad = i % (BLOCK / 4);
      vstore4(b[((k0 + depth) * n + col0) / 4 + quad], quad, tb[depth]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < DEPTH; k++) {
      for (int i = 0; i < WORK; i++) ra[i] = ta[k][ty + 8 * i];
      for (int j = 0; j < WORK; j++) rb[j] = tb[k][tx + 8 * j];
      for (int i = 0; i < WORK; i++)
        for (int j = 0; j < WORK; j++) acc[i][j] += ra[i] * rb[j];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  for (int i = 0; i < WORK; i++)
    for (int j = 0; j < WORK; j++) out[(row0 + ty + 8 * i) * n + col0 + tx + 8 * j] = acc[i][j];
}
