kernel void half_storage(global const half *x, global const half *y, global half *out, float a) {
  size_t i = get_global_id(0);
  vstore_half(a * vload_half(i, x) + vload_half(i, y), i, out);
}
