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

#if IS_A_BY_COLUMNS
HELPER void packStripe(Sum *stripe, const Block *block, long top, long front, long depth) {
  const long rows = min(block->rows - top, (long)STRIPE_ROWS);
#pragma nounroll
  for (long k = 0; k < depth; k++) {
    const global Input *from = block->a + top + (front + k) * block->aColumn;
    Sum *to = stripe + k * TILE_ROWS;
#if CAN_PREFETCH
    // The columns lie too far apart for the processor's own prefetcher.
    UNROLLED(line, (STRIPE_ROWS * sizeof(Input) + 126) / 64)
    __builtin_prefetch((const void *)((size_t)from + 8 * block->aColumn * sizeof(Input) + 64 * line));
#endif
#pragma nounroll
    for (long tile = 0; tile < rows / TILE_ROWS; tile++, from += TILE_ROWS, to += TILE_ROWS * STRIPE_ROW) {
      UNROLLED(i, TILE_ROWS / 4) STORE_REAL(4, LOAD(INPUT, 4, from + 4 * i), to + 4 * i);
      if (TILE_ROWS % 4) STORE_REAL(2, LOAD(INPUT, 2, from + TILE_ROWS - 2), to + TILE_ROWS - 2);
    }
    if (rows % TILE_ROWS) UNROLLED(i, TILE_ROWS) to[i] = i < rows % TILE_ROWS ? LOAD(INPUT, , from + i) : 0;
  }
}
#elif PACKS_A
HELPER void packStripe(Sum *stripe, const Block *block, long top, long front, long depth) {
  const long rows = min(block->rows - top, (long)STRIPE_ROWS);
#pragma nounroll
  for (long row = 0; row < rows; row++) {
    const global Input *from = block->a + (top + row) * block->aRow + front * block->aColumn;
    Sum *to = stripe + row * STRIPE_ROW;
    if (block->aColumn == 1 && depth >= WIDTH) {
#pragma nounroll
      for (long k = 0; k < depth - WIDTH; k += WIDTH) STORE_REAL(WIDTH, LOAD_INPUTS(from + k), to + k);
      STORE_REAL(WIDTH, LOAD_INPUTS(from + depth - WIDTH), to + depth - WIDTH);
    } else {
#pragma nounroll
      for (long k = 0; k < depth; k++) to[k] = LOAD(INPUT, , from + k * block->aColumn);
    }
  }
#pragma nounroll
  for (long row = rows; row % TILE_ROWS; row++)
#pragma nounroll
    for (long k = 0; k < depth; k++) stripe[row * STRIPE_ROW + k] = 0;
}
#endif

/// `a(i, k)` is row `i` of the tile, at step `k`.
#define MULTIPLY_TILE(sums, a, panel, steps)                                                                           \
  _Pragma("unroll 2") for (long k = 0; k < (steps); k++) EACH_SUM sums[i][j] += a(i, k) * (panel)[k * TILE_VECTORS + j]
