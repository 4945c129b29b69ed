kernel void dot_product(global const float *x, global const float *y, global float *out, local float *part, int n) {
  size_t l = get_local_id(0);
  float sum = 0;
  for (size_t i = get_global_id(0); i < n; i += get_global_size(0)) sum += x[i] * y[i];
  part[l] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (size_t s = 1; s < get_local_size(0); s *= 2) {
    if (l % (2 * s) == 0) part[l] += part[l + s];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (l == 0) out[get_group_id(0)] = part[0];
}
