kernel void layer_norm(global const float *x, global const float *gain, global const float *bias, global float *out,
                       int cols) {
  global const float *row = x + get_global_id(0) * cols;
  global float *result = out + get_global_id(0) * cols;
  float mean = 0, variance = 0;
  for (int i = 0; i < cols; i++) mean += row[i];
  mean /= cols;
  for (int i = 0; i < cols; i++) variance += (row[i] - mean) * (row[i] - mean);
  float scale = rsqrt(variance / cols + 1e-5f);
  for (int i = 0; i < cols; i++) result[i] = (row[i] - mean) * scale * gain[i] + bias[i];
}
