kernel void trigonometry(global const float2 *points, global float *out) {
  float2 p = points[get_global_id(0)];
  out[get_global_id(0)] = sin(p.x) * cos(p.y) + atan2(p.y, p.x);
}
