#define ROR(x, n) rotate(x, 32u - n)

// Compresses one block for each work-item. `k` holds the 64 round constants and then the initial state.
kernel void sha256(global const uint *blocks, constant uint *k, global uint *out) {
  size_t id = get_global_id(0);
  uint w[64], s[8];
  for (int i = 0; i < 16; i++) w[i] = blocks[id * 16 + i];
  for (int i = 16; i < 64; i++) {
    uint p = w[i - 15], q = w[i - 2];
    w[i] = w[i - 16] + (ROR(p, 7) ^ ROR(p, 18) ^ p >> 3) + w[i - 7] + (ROR(q, 17) ^ ROR(q, 19) ^ q >> 10);
  }
  for (int i = 0; i < 8; i++) s[i] = k[64 + i];
  for (int i = 0; i < 64; i++) {
    uint a = s[0], e = s[4];
    uint t1 = s[7] + (ROR(e, 6) ^ ROR(e, 11) ^ ROR(e, 25)) + bitselect(s[6], s[5], e) + k[i] + w[i];
    uint t2 = (ROR(a, 2) ^ ROR(a, 13) ^ ROR(a, 22)) + bitselect(a, s[1], a ^ s[2]);
    for (int j = 7; j > 0; j--) s[j] = s[j - 1];
    s[4] += t1;
    s[0] = t1 + t2;
  }
  for (int i = 0; i < 8; i++) out[id * 8 + i] = k[64 + i] + s[i];
}
