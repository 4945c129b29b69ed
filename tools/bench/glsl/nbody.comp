#version 460
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(push_constant) uniform Arguments { Vectors body, result; int n; };

void main() {
  vec4 p = body.at[gl_GlobalInvocationID.x], acc = vec4(0);
  for (int j = 0; j < n; j++) {
    vec4 q = body.at[j];
    vec3 d = q.xyz - p.xyz;
    float inv = inversesqrt(dot(d, d) + 0.01);
    acc.xyz += d * (q.w * inv * inv * inv);
  }
  result.at[gl_GlobalInvocationID.x] = acc;
}
