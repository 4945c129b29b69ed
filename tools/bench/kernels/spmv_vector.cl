#define TEAM 32
kernel void spmv_vector(global const int *start, global const int *col, global const float *val, global const float *x,
                        global float *out) {
  local float part[128];
  int l = get_local_id(0), lane = l % TEAM, row = get_global_id(0) / TEAM;
  float sum = 0;
  for (int j = start[row] + lane; j < start[row + 1]; j += TEAM) sum += val[j] * x[col[j]];
  part[l] = sum;
  for (int s = TEAM / 2; s > 0; s /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < s) part[l] += part[l + s];
  }
  if (lane == 0) out[row] = part[l];
}
