// Each work-item walks along z and keeps three planes' values in registers. The grid is zero outside.
kernel void stencil_3d(global const float *u, global float *out, int nx, int ny, int nz) {
  int x = get_global_id(0), y = get_global_id(1), plane = nx * ny, i = y * nx + x;
  if (x >= nx || y >= ny) return;
  float below = 0, here = u[i];
  for (int z = 0; z < nz; z++, i += plane) {
    float above = z + 1 < nz ? u[i + plane] : 0, sum = below + above;
    if (x > 0) sum += u[i - 1];
    if (x < nx - 1) sum += u[i + 1];
    if (y > 0) sum += u[i - nx];
    if (y < ny - 1) sum += u[i + nx];
    out[i] = 0.4f * here + 0.1f * sum;
    below = here;
    here = above;
  }
}
