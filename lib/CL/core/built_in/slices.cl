// What the GPU's kernels share. A group of ITEMS work-items stages slices of A and B in local memory, as `Staged`
// elements at [depth][row] and [depth][column]. Each passes through registers, so that it is on its way while the last
// is used. PADDING spreads stores along the depth over the banks.

#define ROUNDS_A (BLOCK_ROWS * BLOCK_DEPTH / ITEMS)
#define ROUNDS_B (BLOCK_COLUMNS * BLOCK_DEPTH / ITEMS)
#define PITCH_A (BLOCK_ROWS + PADDING)
#define PITCH_B (BLOCK_COLUMNS + PADDING)

#undef Staged
#undef STAGE
#undef Total
#if USES_TENSOR_CORES
#define Staged ushort
#define STAGE(p) (*(const global ushort *)(p))
#define Total float8
#else
#define Staged Sum
#define STAGE(p) LOAD(INPUT, , p)
#define Total Sum
#endif

#define EACH_TOTAL                                                                                                     \
  _Pragma("unroll") for (int i = 0; i < TILE_ROWS; i++) _Pragma("unroll") for (int j = 0; j < TILE_COLUMNS; j++)

/// Which of a slice's `lines` x BLOCK_DEPTH elements a work-item moves in a round. Neighbours follow the closer axis.
#define SLICE_ELEMENT(round, lines, lineStride, depthStride)                                                           \
  const uint position = (round) * ITEMS + get_local_id(0);                                                             \
  const bool isAlongDepth = (depthStride) != 0 && ((lineStride) == 0 || (depthStride) < (lineStride));                 \
  const int line = isAlongDepth ? position / BLOCK_DEPTH : position % (lines);                                         \
  const int k = isAlongDepth ? position % BLOCK_DEPTH : position / (lines)

#define fetchSlices OWN(fetchSlices)
HELPER void fetchSlices(Staged *a, Staged *b, const Block *block, Index front) {
#pragma unroll
  for (int round = 0; round < ROUNDS_A; round++) {
    SLICE_ELEMENT(round, BLOCK_ROWS, A_ROW, A_COLUMN);
    const Index row = block->top + line;
    a[round] = row < ROWS && front + k < DEPTH ? STAGE(block->a + row * A_ROW + (front + k) * A_COLUMN) : 0;
  }
#pragma unroll
  for (int round = 0; round < ROUNDS_B; round++) {
    SLICE_ELEMENT(round, BLOCK_COLUMNS, B_COLUMN, B_ROW);
    const Index column = block->left + line;
    b[round] = column < COLUMNS && front + k < DEPTH ? STAGE(block->b + (front + k) * B_ROW + column * B_COLUMN) : 0;
  }
}

#define stageSlices OWN(stageSlices)
HELPER void stageSlices(local Staged *sliceA, local Staged *sliceB, const Staged *a, const Staged *b) {
#pragma unroll
  for (int round = 0; round < ROUNDS_A; round++) {
    SLICE_ELEMENT(round, BLOCK_ROWS, A_ROW, A_COLUMN);
    sliceA[k * PITCH_A + line] = a[round];
  }
#pragma unroll
  for (int round = 0; round < ROUNDS_B; round++) {
    SLICE_ELEMENT(round, BLOCK_COLUMNS, B_COLUMN, B_ROW);
    sliceB[k * PITCH_B + line] = b[round];
  }
}

/// Each kernel has its own way to add the product of two slices to a work-item's sums.
#define multiplySlices OWN(multiplySlices)
HELPER void multiplySlices(Total sums[][TILE_COLUMNS], const local Staged *sliceA, const local Staged *sliceB);

#define multiplyBlock OWN(multiplyBlock)
HELPER void multiplyBlock(Total sums[][TILE_COLUMNS], local Staged *sliceA, local Staged *sliceB, const Block *block) {
  Staged nextA[ROUNDS_A], nextB[ROUNDS_B];
  EACH_TOTAL sums[i][j] = 0;
  fetchSlices(nextA, nextB, block, 0);
#pragma nounroll
  for (Index front = 0; front < DEPTH; front += BLOCK_DEPTH) {
    stageSlices(sliceA, sliceB, nextA, nextB);
    barrier(CLK_LOCAL_MEM_FENCE);
    fetchSlices(nextA, nextB, block, front + BLOCK_DEPTH);
    multiplySlices(sums, sliceA, sliceB);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}

/// `row` and `column` count from the block's corner, and may be outside the result.
#define finishElement OWN(finishElement)
HELPER void finishElement(const Block *block, Sum sum, Index row, Index column) {
  row += block->top;
  column += block->left;
  if (row >= ROWS || column >= COLUMNS) return;
  Sum value = block->alpha * sum;
  if (block->beta != 0)
    value += block->beta * LOAD(OUTPUT, , block->addend + row * ADDEND_ROW + column * ADDEND_COLUMN);
  STORE(OUTPUT, , value, block->c + row * C_ROW + column * C_COLUMN);
}
