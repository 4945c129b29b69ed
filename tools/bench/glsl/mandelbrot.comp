#version 460
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(push_constant) uniform Arguments { Ints result; int n, limit; };

void main() {
  int px = int(gl_GlobalInvocationID.x), py = int(gl_GlobalInvocationID.y), i = 0;
  float cx = 3.0 * px / n - 2.0, cy = 3.0 * py / n - 1.5, x = 0, y = 0;
  while (i < limit && x * x + y * y <= 4.0) {
    float t = x * x - y * y + cx;
    y = 2 * x * y + cy;
    x = t;
    i++;
  }
  result.at[py * n + px] = i;
}
