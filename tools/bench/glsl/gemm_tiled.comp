#version 460
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(push_constant) uniform Arguments { Floats a, b, result; int n; };

const int T = 16;
shared float ta[T][T], tb[T][T];

void main() {
  int lx = int(gl_LocalInvocationID.x), ly = int(gl_LocalInvocationID.y);
  int col = int(gl_GlobalInvocationID.x), row = int(gl_GlobalInvocationID.y);
  float sum = 0;
  for (int t = 0; t < n; t += T) {
    ta[ly][lx] = a.at[row * n + t + lx];
    tb[ly][lx] = b.at[(t + ly) * n + col];
    barrier();
    for (int k = 0; k < T; k++) sum += ta[ly][k] * tb[k][lx];
    barrier();
  }
  result.at[row * n + col] = sum;
}
