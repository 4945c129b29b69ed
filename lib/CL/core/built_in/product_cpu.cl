// The matrix product on a CPU. One work-item computes a block, of up to MAX_ROWS x MAX_VECTORS vectors. For each part
// of the depth, of up to MAX_DEPTH, it packs B into panels, which stay in the second-level cache. TILE_ROWS of A then
// stay in the first while they meet each panel, with TILE_ROWS x TILE_VECTORS sums in registers. If PACKS_A, A is first
// copied STRIPE_ROWS at a time, column by column if IS_A_BY_COLUMNS.
//
// The last tile of rows and the last panel are padded, so that one inner loop does all. The padding's sums are dropped.
// It is still given values, since subnormal leftovers would slow the loop.
//
// FIXED_SHAPE, if it is defined, lists the members of the only `Shape` that the kernel will get.

#define TILE_COLUMNS (TILE_VECTORS * WIDTH)

// The padding keeps rows out of each other's cache sets.
#define STRIPE_ROW (IS_A_BY_COLUMNS ? 1 : MAX_DEPTH + WIDTH)
#define STRIPE_COLUMN (IS_A_BY_COLUMNS ? STRIPE_ROWS : 1)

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

/// Where vector `v` of row `k` of the block of B goes.
#define PACKED(k, v) panels[((v) / TILE_VECTORS * depth + (k)) * TILE_VECTORS + (v) % TILE_VECTORS]

/// `end` is behind the last element of the whole of B.
HELPER void packPanels(Vector *panels, const Block *block, const global Input *end, long front, long depth) {
  const global Input *b = block->b + front * block->bRow;
  const size_t columns = block->columns, used = (columns + WIDTH - 1) / WIDTH;
  // What has been moved in vectors: the first `doneVectors` of each row, and the rest of the first `doneRows`.
  long doneRows = 0;
  size_t doneVectors = 0;
  if (block->bColumn == 1) {
    doneVectors = columns / WIDTH;
#pragma nounroll
    for (long k = 0; k < depth && doneVectors; k++) {
      const global Input *row = b + k * block->bRow;
      size_t v = 0;
#pragma nounroll
      for (; v + TILE_VECTORS <= doneVectors; v += TILE_VECTORS)
        UNROLLED(j, TILE_VECTORS) panels[v * depth + k * TILE_VECTORS + j] = LOAD_INPUTS(row + (v + j) * WIDTH);
#pragma nounroll
      for (; v < doneVectors; v++) PACKED(k, v) = LOAD_INPUTS(row + v * WIDTH);
    }
    // A row's last vector reaches into whatever follows it, as long as that is still B.
    const global Input *rest = b + doneVectors * WIDTH;
#pragma nounroll
    for (; doneVectors < used && doneRows < depth && end - rest >= WIDTH; doneRows++, rest += block->bRow)
      PACKED(doneRows, doneVectors) = laneNumbers() < (Sum)(columns % WIDTH) ? LOAD_INPUTS(rest) : 0;
  } else if (block->bRow == 1 && depth >= WIDTH) {
    doneRows = depth;
#pragma nounroll
    for (size_t v = 0; v < used; v++)
#pragma nounroll
      for (long next = 0; next < depth; next += WIDTH) {
        // The last square overlaps the one before it.
        const long k = min(next, depth - WIDTH);
        Vector square[WIDTH];
        UNROLLED(i, WIDTH) square[i] = LOAD_INPUTS(b + min(v * WIDTH + i, columns - 1) * block->bColumn + k);
        transpose(square);
        UNROLLED(i, WIDTH) PACKED(k + i, v) = square[i];
      }
  }
#pragma nounroll
  for (size_t v = doneVectors; v < used || v % TILE_VECTORS; v++) {
#pragma nounroll
    for (long k = v < used ? doneRows : 0; k < depth; k++) {
      PACKED(k, v) = 0;
      Sum *lanes = (Sum *)&PACKED(k, v);
#pragma nounroll
      for (size_t column = v * WIDTH; column < min((v + 1) * WIDTH, columns); column++)
        *lanes++ = LOAD(INPUT, , b + k * block->bRow + column * block->bColumn);
    }
  }
}

#if PACKS_A
HELPER void packStripe(Sum *stripe, const Block *block, long top, long front, long depth) {
  const global Input *a = block->a + top * block->aRow + front * block->aColumn;
  const long rows = min(block->rows - top, (long)STRIPE_ROWS);
  const long lines = IS_A_BY_COLUMNS ? depth : rows, length = IS_A_BY_COLUMNS ? rows : depth;
  const long step = IS_A_BY_COLUMNS ? block->aRow : block->aColumn;
#pragma nounroll
  for (long line = 0; line < lines; line++) {
    const global Input *from = a + line * (IS_A_BY_COLUMNS ? block->aColumn : block->aRow);
    Sum *to = stripe + line * (IS_A_BY_COLUMNS ? STRIPE_COLUMN : STRIPE_ROW);
    if (step == 1 && length >= WIDTH) {
#pragma nounroll
      for (long i = 0; i < length - WIDTH; i += WIDTH) STORE_REAL(WIDTH, LOAD_INPUTS(from + i), to + i);
      STORE_REAL(WIDTH, LOAD_INPUTS(from + length - WIDTH), to + length - WIDTH);
    } else {
#pragma nounroll
      for (long i = 0; i < length; i++) to[i] = LOAD(INPUT, , from + i * step);
    }
  }
#pragma nounroll
  for (long row = rows; row % TILE_ROWS; row++)
#pragma nounroll
    for (long k = 0; k < depth; k++) stripe[row * STRIPE_ROW + k * STRIPE_COLUMN] = 0;
}
#endif

#define EACH_SUM UNROLLED(i, TILE_ROWS) UNROLLED(j, TILE_VECTORS)
typedef Vector Tile[TILE_ROWS][TILE_VECTORS];

HELPER void finishTile(const Block *block, Tile sums, long row, long column) {
  const long rows = min(block->rows - row, (long)TILE_ROWS), columns = min(block->columns - column, (long)TILE_COLUMNS);
  // A copy that can be indexed at run time, which leaves the sums in registers.
  Tile tile;
  EACH_SUM tile[i][j] = sums[i][j];
  if (columns == TILE_COLUMNS && hasDenseRows(block)) {
#pragma nounroll
    for (long i = 0; i < rows; i++)
      UNROLLED(j, TILE_VECTORS) finishVector(block, tile[i][j], row + i, column + j * WIDTH);
  } else {
#pragma nounroll
    for (long i = 0; i < rows; i++) finishRun(block, (const Sum *)tile[i], row + i, column, columns);
  }
}

CPU_KERNEL void product(PARAMETERS) {
  Vector panels[MAX_VECTORS * MAX_DEPTH];
  // Sums wait here for the next part, so that the result is written and rounded once.
  Tile kept[LEVELS][MAX_ROWS / TILE_ROWS * (MAX_VECTORS / TILE_VECTORS)];
#if PACKS_A
  Sum stripe[STRIPE_ROWS * (MAX_DEPTH + WIDTH)] __attribute__((aligned(64)));
#endif
#ifdef FIXED_SHAPE
  shape = (Shape){FIXED_SHAPE};
#endif
  const Block block = findBlock(ARGUMENTS);
  const global Input *endOfB = (shape.isReversed ? a : b) + (get_num_groups(2) - 1) * shape.b.batch +
                               (shape.depth - 1) * shape.b.row + (shape.columns - 1) * shape.b.column + 1;

#pragma nounroll
  for (long part = 0, front = 0; part == 0 || front < block.depth; part++, front += shape.blockDepth) {
    const long depth = min(block.depth - front, shape.blockDepth);
    const bool isLast = front + depth == block.depth;
    packPanels(panels, &block, endOfB, front, depth);
#pragma nounroll
    for (long row = 0, visited = 0; row < block.rows; row += TILE_ROWS) {
#if PACKS_A
      if (row % STRIPE_ROWS == 0) packStripe(stripe, &block, row, front, depth);
      const Sum *rows = stripe + row % STRIPE_ROWS * STRIPE_ROW;
#define ELEMENT_OF_A(i, k) rows[(i) * STRIPE_ROW + (k) * STRIPE_COLUMN]
#else
      const global Sum *rows[TILE_ROWS];
      UNROLLED(i, TILE_ROWS) rows[i] = block.a + min(row + i, block.rows - 1) * block.aRow + front;
#define ELEMENT_OF_A(i, k) rows[i][k]
#endif
#pragma nounroll
      for (long column = 0; column < block.columns; column += TILE_COLUMNS, visited++) {
        const Vector *panel = panels + (size_t)column / WIDTH * depth;
        Tile sums;
        EACH_SUM sums[i][j] = 0;
#pragma unroll 2
        for (long k = 0; k < depth; k++) EACH_SUM sums[i][j] += ELEMENT_OF_A(i, k) * panel[k * TILE_VECTORS + j];
        CARRY(EACH_SUM, sums[i][j], kept[level][visited][i][j], part, isLast);
        if (isLast) finishTile(&block, sums, row, column);
      }
    }
  }
}
