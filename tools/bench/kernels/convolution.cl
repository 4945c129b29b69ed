#define T 16
#define R 2
#define SIDE (T + 2 * R)
kernel void convolution(global const float *src, constant float *w, global float *out, int width, int height) {
  local float tile[SIDE][SIDE];
  int lx = get_local_id(0), ly = get_local_id(1);
  int x0 = get_group_id(0) * T, y0 = get_group_id(1) * T;
  for (int i = ly * T + lx; i < SIDE * SIDE; i += T * T) {
    int x = x0 + i % SIDE - R, y = y0 + i / SIDE - R;
    tile[i / SIDE][i % SIDE] = x >= 0 && x < width && y >= 0 && y < height ? src[y * width + x] : 0.0f;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  float sum = 0;
  for (int j = 0; j <= 2 * R; j++)
    for (int i = 0; i <= 2 * R; i++) sum += w[j * (2 * R + 1) + i] * tile[ly + j][lx + i];
  if (x0 + lx < width && y0 + ly < height) out[(y0 + ly) * width + x0 + lx] = sum;
}
