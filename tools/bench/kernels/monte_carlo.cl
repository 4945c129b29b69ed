float next_uniform(uint *state) {
  *state ^= *state << 13;
  *state ^= *state >> 17;
  *state ^= *state << 5;
  return (*state >> 8) * (2.0f / 16777216) - 1.0f;
}

// The mean payoff of a call option, with normal deviates from the polar method.
kernel void monte_carlo(global const uint *seeds, global float *out, int paths) {
  uint state = seeds[get_global_id(0)];
  float sum = 0;
  for (int p = 0; p < paths; p++) {
    float u, v, s;
    do {
      u = next_uniform(&state);
      v = next_uniform(&state);
      s = u * u + v * v;
    } while (s >= 1.0f || s == 0.0f);
    float normal = u * sqrt(-2.0f * log(s) / s);
    sum += fmax(exp(0.2f * normal) - 0.9f, 0.0f);
  }
  out[get_global_id(0)] = sum / paths;
}
