#pragma OPENCL EXTENSION cl_khr_fp16 : enable
kernel void half_polynomial(global const half2 *x, global const half2 *weights, global half2 *out) {
  half2 v = x[get_global_id(0)], sum = weights[0];
  for (int i = 1; i < 8; i++) sum = fma(sum, v, weights[i]);
  out[get_global_id(0)] = fmax(sum * v + v, weights[8]);
}
