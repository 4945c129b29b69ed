kernel void spmv(global const int *start, global const int *col, global const float *val, global const float *x,
                 global float *out) {
  int row = get_global_id(0);
  float sum = 0;
  for (int j = start[row]; j < start[row + 1]; j++) sum += val[j] * x[col[j]];
  out[row] = sum;
}
