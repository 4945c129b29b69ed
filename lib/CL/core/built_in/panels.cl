// How product_cpu.cl lays out its operands. A *step* is what one instruction takes of the depth.

#define TILE_COLUMNS (TILE_VECTORS * WIDTH)
#define EACH_SUM UNROLLED(i, TILE_ROWS) UNROLLED(j, TILE_VECTORS)
typedef Vector Tile[TILE_ROWS][TILE_VECTORS];

// A stripe of A has this much room for each row. The padding keeps rows out of each other's cache sets.
#define STRIPE_ROW (MAX_DEPTH + WIDTH)

HELPER void transpose(Vector *square) {
#pragma unroll
  for (int round = 1; round < WIDTH; round *= 2) {
    Vector next[WIDTH];
    UNROLLED(i, WIDTH / 2) {
      next[i] = (Vector)(square[2 * i].even, square[2 * i + 1].even);
      next[i + WIDTH / 2] = (Vector)(square[2 * i].odd, square[2 * i + 1].odd);
    }
    UNROLLED(i, WIDTH) square[i] = next[i];
  }
}

/// Where vector `v` of step `k` of the block of B goes.
#define PACKED(k, v) panels[((v) / TILE_VECTORS * STEPS(depth) + (k)) * TILE_VECTORS + (v) % TILE_VECTORS]
