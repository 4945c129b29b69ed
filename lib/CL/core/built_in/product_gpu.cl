// The matrix product on a GPU. A group of SIDE x SIDE work-items stages slices of A and B in local memory, and each
// work-item keeps TILE_ROWS x TILE_COLUMNS sums in registers. Its rows and its columns are SIDE apart, so that
// neighbours use different banks and write neighbouring elements.

/// Which of a slice's `lines` x BLOCK_DEPTH elements a work-item moves in a round. Neighbours follow the closer axis.
#define SLICE_ELEMENT(round, lines, lineStride, depthStride)                                                           \
  const int position = (round) * SIDE * SIDE + item;                                                                   \
  const bool isAlongDepth = (depthStride) != 0 && ((lineStride) == 0 || (depthStride) < (lineStride));                 \
  const int line = isAlongDepth ? position / BLOCK_DEPTH : position % (lines);                                         \
  const int k = isAlongDepth ? position % BLOCK_DEPTH : position / (lines)

#define fetchSlices OWN(fetchSlices)
HELPER void fetchSlices(Sum *a, Sum *b, const Block *block, Index front, int item) {
#pragma unroll
  for (int round = 0; round < TILE_ROWS; round++) {
    SLICE_ELEMENT(round, BLOCK_ROWS, A_ROW, A_COLUMN);
    const Index row = block->top + line;
    a[round] = row < ROWS && front + k < DEPTH ? LOAD(INPUT, , block->a + row * A_ROW + (front + k) * A_COLUMN) : 0;
  }
#pragma unroll
  for (int round = 0; round < TILE_COLUMNS; round++) {
    SLICE_ELEMENT(round, BLOCK_COLUMNS, B_COLUMN, B_ROW);
    const Index column = block->left + line;
    b[round] =
        column < COLUMNS && front + k < DEPTH ? LOAD(INPUT, , block->b + (front + k) * B_ROW + column * B_COLUMN) : 0;
  }
}

kernel __attribute__((reqd_work_group_size(SIDE * SIDE, 1, 1))) void OWN(product)(PARAMETERS) {
  // The padding spreads stores along the depth over the banks.
  local Sum sliceA[BLOCK_DEPTH][BLOCK_ROWS + 2], sliceB[BLOCK_DEPTH][BLOCK_COLUMNS + 2];
  const Block block = findBlock(a, b, OUTPUTS);
  const int item = get_local_id(0), x = item % SIDE, y = item / SIDE;
  Sum sums[TILE_ROWS][TILE_COLUMNS] = {{0}}, nextA[TILE_ROWS], nextB[TILE_COLUMNS];

  fetchSlices(nextA, nextB, &block, 0, item);
#pragma nounroll
  for (Index front = 0; front < DEPTH; front += BLOCK_DEPTH) {
#pragma unroll
    for (int round = 0; round < TILE_ROWS; round++) {
      SLICE_ELEMENT(round, BLOCK_ROWS, A_ROW, A_COLUMN);
      sliceA[k][line] = nextA[round];
    }
#pragma unroll
    for (int round = 0; round < TILE_COLUMNS; round++) {
      SLICE_ELEMENT(round, BLOCK_COLUMNS, B_COLUMN, B_ROW);
      sliceB[k][line] = nextB[round];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    // The next slices are on their way while these are multiplied.
    fetchSlices(nextA, nextB, &block, front + BLOCK_DEPTH, item);
#pragma unroll 4
    for (int k = 0; k < BLOCK_DEPTH; k++)
#pragma unroll
      for (int i = 0; i < TILE_ROWS; i++)
#pragma unroll
        for (int j = 0; j < TILE_COLUMNS; j++) sums[i][j] += sliceA[k][y + i * SIDE] * sliceB[k][x + j * SIDE];
    barrier(CLK_LOCAL_MEM_FENCE);
  }

#pragma unroll
  for (int i = 0; i < TILE_ROWS; i++)
#pragma unroll
    for (int j = 0; j < TILE_COLUMNS; j++) {
      const Index row = block.top + y + i * SIDE, column = block.left + x + j * SIDE;
      if (row >= ROWS || column >= COLUMNS) continue;
      Sum value = block.alpha * sums[i][j];
      if (block.beta != 0)
        value += block.beta * LOAD(OUTPUT, , block.addend + row * ADDEND_ROW + column * ADDEND_COLUMN);
      STORE(OUTPUT, , value, block.c + row * C_ROW + column * C_COLUMN);
    }
}
