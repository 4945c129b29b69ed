kernel void exponentials(global const float2 *points, global float *out) {
  float2 p = points[get_global_id(0)];
  out[get_global_id(0)] = exp(p.x) * log(p.y) + pow(p.x, p.y) + tanh(p.y);
}
