kernel void sub_group_sums(global const float *x, global const int *counts, global float *out, global int *offsets) {
  size_t i = get_global_id(0);
  out[i] = sub_group_reduce_add(x[i]) - sub_group_broadcast(x[i], 0);
  offsets[i] = sub_group_scan_inclusive_add(counts[i]);
}
