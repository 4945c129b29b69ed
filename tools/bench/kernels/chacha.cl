void quarter(uint *s, int a, int b, int c, int d) {
  s[a] += s[b];
  s[d] = rotate(s[d] ^ s[a], 16u);
  s[c] += s[d];
  s[b] = rotate(s[b] ^ s[c], 12u);
  s[a] += s[b];
  s[d] = rotate(s[d] ^ s[a], 8u);
  s[c] += s[d];
  s[b] = rotate(s[b] ^ s[c], 7u);
}

kernel void chacha(constant uint *key, global uint *out, int rounds) {
  uint s[16], digest = 0;
  for (int i = 0; i < 16; i++) s[i] = key[i];
  s[12] = get_global_id(0);
  for (int r = 0; r < rounds; r += 2) {
    for (int i = 0; i < 4; i++) quarter(s, i, 4 + i, 8 + i, 12 + i);
    for (int i = 0; i < 4; i++) quarter(s, i, 4 + (i + 1) % 4, 8 + (i + 2) % 4, 12 + (i + 3) % 4);
  }
  for (int i = 0; i < 16; i++) digest ^= s[i];
  out[get_global_id(0)] = digest;
}
