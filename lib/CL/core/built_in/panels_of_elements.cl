// Operands for multiply-adds: a step is one element, widened to a sum.

#define STEPS(depth) (depth)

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

/// `a(i, k)` is row `i` of the tile, at step `k`.
#define MULTIPLY_TILE(sums, a, panel, steps)                                                                           \
  _Pragma("unroll 2") for (long k = 0; k < (steps); k++) EACH_SUM sums[i][j] += a(i, k) * (panel)[k * TILE_VECTORS + j]
