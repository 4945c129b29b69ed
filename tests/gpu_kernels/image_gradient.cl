constant sampler_t linear = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;

kernel void image_gradient(read_only image2d_t src, global const float2 *points, global float2 *out) {
  float2 p = points[get_global_id(0)], dx = (float2)(1, 0), dy = (float2)(0, 1);
  out[get_global_id(0)] = (float2)(read_imagef(src, linear, p + dx).x - read_imagef(src, linear, p - dx).x,
                                   read_imagef(src, linear, p + dy).x - read_imagef(src, linear, p - dy).x);
}
