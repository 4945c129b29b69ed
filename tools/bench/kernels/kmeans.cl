kernel void kmeans(global const float *points, global const float *centres, global int *out, int n, int clusters,
                   int features) {
  int p = get_global_id(0);
  if (p >= n) return;
  float best = FLT_MAX;
  int nearest = 0;
  for (int c = 0; c < clusters; c++) {
    float distance2 = 0;
    for (int f = 0; f < features; f++) {
      float d = points[p * features + f] - centres[c * features + f];
      distance2 += d * d;
    }
    if (distance2 < best) {
      best = distance2;
      nearest = c;
    }
  }
  out[p] = nearest;
}
