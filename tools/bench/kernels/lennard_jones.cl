kernel void lennard_jones(global const float4 *position, global const int *neighbours, global float4 *out, int count,
                          float cutoff2) {
  int i = get_global_id(0), n = get_global_size(0);
  float4 p = position[i], force = 0;
  for (int k = 0; k < count; k++) {
    float4 q = position[neighbours[k * n + i]];
    float dx = p.x - q.x, dy = p.y - q.y, dz = p.z - q.z;
    float r2 = dx * dx + dy * dy + dz * dz;
    if (r2 < cutoff2) {
      float inv2 = 1.0f / r2, inv6 = inv2 * inv2 * inv2;
      float f = inv2 * inv6 * (48.0f * inv6 - 24.0f);
      force.x += dx * f;
      force.y += dy * f;
      force.z += dz * f;
    }
  }
  out[i] = force;
}
