#version 460
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(push_constant) uniform Arguments { Floats x, y, result; float a; int n; };

void main() {
  int i = int(gl_GlobalInvocationID.x);
  if (i < n) result.at[i] = a * x.at[i] + y.at[i];
}
