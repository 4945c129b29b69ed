kernel void histogram_global(global const float *x, global uint *out, float low, float scale, int bins) {
  int bin = (int)floor((x[get_global_id(0)] - low) * scale);
  if (bin >= 0 && bin < bins) atomic_inc(&out[bin]);
}
