// The matrix product on a CPU. One work-item computes a block, of up to MAX_ROWS x MAX_VECTORS vectors. For each part
// of the depth, of up to MAX_DEPTH steps, it packs B into panels, which stay in the second-level cache. TILE_ROWS of A
// then stay in the first while they meet each panel, with TILE_ROWS x TILE_VECTORS sums in registers. If PACKS_A, A is
// first copied STRIPE_ROWS at a time. If IS_A_BY_COLUMNS, each tile of that copy is column-major.
//
// The last tile of rows and the last panel are padded, so that one inner loop does all. The padding's sums are dropped.
// It is still given values, since subnormal leftovers would slow the loop.
//
// FIXED_SHAPE, if it is defined, lists the members of the only `Shape` that the kernel will get.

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
  Sum stripe[STRIPE_ROWS * STRIPE_ROW] __attribute__((aligned(64)));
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
#define ELEMENT_OF_A(i, k) rows[IS_A_BY_COLUMNS ? (k) * TILE_ROWS + (i) : (i) * STRIPE_ROW + (k)]
#else
      const global Sum *rows[TILE_ROWS];
      UNROLLED(i, TILE_ROWS) rows[i] = block.a + min(row + i, block.rows - 1) * block.aRow + front;
#define ELEMENT_OF_A(i, k) rows[i][k]
#endif
#pragma nounroll
      for (long column = 0; column < block.columns; column += TILE_COLUMNS, visited++) {
        const Vector *panel = panels + (size_t)column / WIDTH * STEPS(depth);
        Tile sums;
        EACH_SUM sums[i][j] = 0;
        MULTIPLY_TILE(sums, ELEMENT_OF_A, panel, STEPS(depth));
        CARRY(EACH_SUM, sums[i][j], kept[level][visited][i][j], part, isLast);
        if (isLast) finishTile(&block, sums, row, column);
      }
    }
  }
}
