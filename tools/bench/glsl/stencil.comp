#version 460
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(push_constant) uniform Arguments { Floats u, result; int n; };

void main() {
  int x = int(gl_GlobalInvocationID.x), y = int(gl_GlobalInvocationID.y), i = y * n + x;
  if (x == 0 || y == 0 || x == n - 1 || y == n - 1) {
    result.at[i] = u.at[i];
    return;
  }
  result.at[i] = 0.2 * (u.at[i] + u.at[i - 1] + u.at[i + 1] + u.at[i - n] + u.at[i + n]);
}
