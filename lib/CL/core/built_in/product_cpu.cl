// The matrix product on a CPU. One work-item computes a block. For each BLOCK_DEPTH it packs B
// into panels, which stay in the second-level cache. TILE_ROWS of A then stay in the first while they meet each panel,
// with TILE_ROWS x TILE_VECTORS sums in registers. If PACKS_A, A is first copied STRIPE_ROWS at a time.
//
// The last tile of rows overlaps the one before it, and the last panel is padded, so that one inner loop does all.

#define TILE_COLUMNS (TILE_VECTORS * WIDTH)
#define PANELS (BLOCK_COLUMNS / TILE_COLUMNS)
#define IS_DEEP (DEPTH > BLOCK_DEPTH)

// A stripe keeps the order that A has. The padding keeps rows out of each other's cache sets.
#define IS_A_BY_COLUMNS (A_ROW == 1)
#define STRIPE_ROW (IS_A_BY_COLUMNS ? 1 : BLOCK_DEPTH + WIDTH)
#define STRIPE_COLUMN (IS_A_BY_COLUMNS ? STRIPE_ROWS : 1)

#define transpose OWN(transpose)
HELPER void transpose(Vector *square) {
#pragma unroll
  for (int round = 1; round < WIDTH; round *= 2) {
    Vector next[WIDTH];
#pragma unroll
    for (int i = 0; i < WIDTH / 2; i++) {
      next[i] = (Vector)(square[2 * i].even, square[2 * i + 1].even);
      next[i + WIDTH / 2] = (Vector)(square[2 * i].odd, square[2 * i + 1].odd);
    }
#pragma unroll
    for (int i = 0; i < WIDTH; i++) square[i] = next[i];
  }
}

/// Where vector `v` of row `k` of the block of B goes.
#define PACKED(k, v) panels[((v) / TILE_VECTORS * BLOCK_DEPTH + (k)) * TILE_VECTORS + (v) % TILE_VECTORS]

#define packPanels OWN(packPanels)
HELPER void packPanels(Vector *panels, const global Input *b, long depth, long columns) {
  const size_t whole = columns / WIDTH, used = DIVIDE_UP(columns, WIDTH);
  long done = 0;
#if B_ROW == 1 && B_COLUMN != 1 && DEPTH >= WIDTH
  done = depth / WIDTH * WIDTH;
#pragma nounroll
  for (size_t v = 0; v < used; v++)
#pragma nounroll
    for (long k = 0; k < done; k += WIDTH) {
      Vector square[WIDTH];
#pragma unroll
      for (int i = 0; i < WIDTH; i++)
        square[i] = !LAST_COLUMNS || i < LAST_COLUMNS || v < whole
                        ? loadInput(b + (v * WIDTH + i) * B_COLUMN + k, 1, WIDTH)
                        : 0;
      transpose(square);
#pragma unroll
      for (int i = 0; i < WIDTH; i++) PACKED(k + i, v) = square[i];
    }
#endif
#if B_ROW != 1 || B_COLUMN == 1 || DEPTH % WIDTH
#pragma nounroll
  for (long k = done; k < depth; k++) {
    const global Input *row = b + k * B_ROW;
    size_t v = 0;
#if B_COLUMN == 1
#pragma nounroll
    for (; v + TILE_VECTORS <= whole; v += TILE_VECTORS)
#pragma unroll
      for (int j = 0; j < TILE_VECTORS; j++)
        panels[v * BLOCK_DEPTH + k * TILE_VECTORS + j] = loadInput(row + (v + j) * WIDTH, 1, WIDTH);
#endif
#if B_COLUMN != 1 || COLUMNS % TILE_COLUMNS
#pragma nounroll
    for (; v < whole; v++) PACKED(k, v) = loadInput(row + v * WIDTH * B_COLUMN, B_COLUMN, WIDTH);
    if (LAST_COLUMNS && whole < used)
      PACKED(k, whole) = loadInput(row + whole * WIDTH * B_COLUMN, B_COLUMN, LAST_COLUMNS);
#endif
  }
#endif
#if DIVIDE_UP(COLUMNS, WIDTH) % TILE_VECTORS
  // Their sums are dropped, but subnormal leftovers would slow them.
  for (size_t v = used; v % TILE_VECTORS; v++)
#pragma nounroll
    for (long k = 0; k < depth; k++) PACKED(k, v) = 0;
#endif
}

#if PACKS_A
#define packStripe OWN(packStripe)
HELPER void packStripe(Sum *stripe, const global Input *a, long rows, long depth) {
  const long lines = IS_A_BY_COLUMNS ? depth : rows, length = IS_A_BY_COLUMNS ? rows : depth;
  const long step = IS_A_BY_COLUMNS ? A_ROW : A_COLUMN;
#pragma nounroll
  for (long line = 0; line < lines; line++) {
    const global Input *from = a + line * (IS_A_BY_COLUMNS ? A_COLUMN : A_ROW);
    Sum *to = stripe + line * (IS_A_BY_COLUMNS ? STRIPE_COLUMN : STRIPE_ROW);
    if (step == 1 && length >= WIDTH) {
#pragma nounroll
      for (long i = 0; i < length - WIDTH; i += WIDTH) STORE_REAL(WIDTH, loadInput(from + i, 1, WIDTH), to + i);
      STORE_REAL(WIDTH, loadInput(from + length - WIDTH, 1, WIDTH), to + length - WIDTH);
    } else {
#pragma nounroll
      for (long i = 0; i < length; i++) to[i] = LOAD(INPUT, , from + i * step);
    }
  }
}
#endif

#undef TileOfA
#undef ELEMENT_OF_A
#if PACKS_A
#define TileOfA const Sum *
#define ELEMENT_OF_A(i, k) a[(i) * STRIPE_ROW + (k) * STRIPE_COLUMN]
#else
#define TileOfA const global Sum *
#define ELEMENT_OF_A(i, k) a[(i) * (long)A_ROW + (k) * A_COLUMN]
#endif

#define EACH_SUM                                                                                                       \
  _Pragma("unroll") for (int i = 0; i < TILE_ROWS; i++) _Pragma("unroll") for (int j = 0; j < TILE_VECTORS; j++)

#define multiplyTile OWN(multiplyTile)
HELPER void multiplyTile(Vector *tile, bool continues, TileOfA a, const Vector *panel, long depth) {
  Vector sums[TILE_ROWS][TILE_VECTORS];
  EACH_SUM sums[i][j] = 0;
  if (continues) EACH_SUM sums[i][j] = tile[i * TILE_VECTORS + j];
  long k = 0;
#pragma unroll 2
  do {
    EACH_SUM sums[i][j] += ELEMENT_OF_A(i, k) * panel[k * TILE_VECTORS + j];
  } while (++k < depth);
  EACH_SUM tile[i * TILE_VECTORS + j] = sums[i][j];
}

#define finishRow OWN(finishRow)
HELPER void finishRow(const Block *block, const Vector *sums, long row, long column) {
  int whole = 0;
  if (C_COLUMN == 1 && (!IS_GEMM || ADDEND_COLUMN == 1) &&
      (COLUMNS % TILE_COLUMNS == 0 || column + TILE_COLUMNS <= COLUMNS)) {
#pragma unroll
    for (int j = 0; j < TILE_VECTORS; j++) finishVector(block, sums[j], row, column + j * WIDTH, WIDTH);
    return;
  }
#pragma nounroll
  for (; whole < TILE_VECTORS && column + WIDTH <= COLUMNS; whole++, column += WIDTH)
    finishVector(block, sums[whole], row, column, WIDTH);
  if (LAST_COLUMNS && whole < TILE_VECTORS) finishVector(block, sums[whole], row, column, LAST_COLUMNS);
}

CPU_KERNEL void OWN(product)(PARAMETERS) {
  Vector panels[PANELS * BLOCK_DEPTH * TILE_VECTORS];
  // Sums wait here for the next BLOCK_DEPTH, so that the result is written and rounded once.
  Vector tiles[IS_DEEP ? BLOCK_ROWS / TILE_ROWS * PANELS : 1][TILE_ROWS * TILE_VECTORS];
  const Block block = findBlock(a, b, OUTPUTS);
  const long bottom = min((long)block.top + BLOCK_ROWS, (long)ROWS);
  const long columns = COLUMNS % BLOCK_COLUMNS ? min((long)COLUMNS - block.left, (long)BLOCK_COLUMNS) : BLOCK_COLUMNS;

#pragma nounroll
  for (long front = 0; front < DEPTH; front += BLOCK_DEPTH) {
    const long depth = DEPTH % BLOCK_DEPTH ? min(DEPTH - front, (long)BLOCK_DEPTH) : BLOCK_DEPTH;
    packPanels(panels, block.b + front * B_ROW + block.left * B_COLUMN, depth, columns);
    long visited = 0;
#pragma nounroll
    for (long top = block.top; top < bottom; top += STRIPE_ROWS) {
#if PACKS_A
      Sum stripe[STRIPE_ROWS * (BLOCK_DEPTH + WIDTH)] __attribute__((aligned(64)));
      const long stripeTop = min(top, (long)ROWS - TILE_ROWS);
      packStripe(stripe, block.a + stripeTop * A_ROW + front * A_COLUMN, min(bottom - stripeTop, (long)STRIPE_ROWS),
                 depth);
#endif
#pragma nounroll
      for (long row = top; row < min(top + STRIPE_ROWS, bottom); row += TILE_ROWS) {
        const long tileTop = ROWS % TILE_ROWS ? min(row, (long)ROWS - TILE_ROWS) : row;
#if PACKS_A
        TileOfA rows = stripe + (tileTop - stripeTop) * STRIPE_ROW;
#else
        TileOfA rows = block.a + tileTop * A_ROW + front * A_COLUMN;
#endif
#pragma nounroll
        for (long column = 0; column < columns; column += TILE_COLUMNS) {
          Vector *tile = tiles[IS_DEEP ? visited++ : 0];
          multiplyTile(tile, front != 0, rows, panels + column / WIDTH * BLOCK_DEPTH, depth);
          if (front + depth < DEPTH) continue;
#pragma nounroll
          for (long i = row - tileTop; i < TILE_ROWS; i++)
            finishRow(&block, tile + i * TILE_VECTORS, tileTop + i, block.left + column);
        }
      }
    }
  }
}
