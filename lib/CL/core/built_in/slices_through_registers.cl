// Staging on any GPU, in one stage. The next slices are on their way in registers while the last are used.

#if USES_TENSOR_CORES
#define STAGE(p) (*(const global Bits *)(p))
#else
#define STAGE(p) LOAD(INPUT, , p)
#endif

#define ROUNDS(X) (LINES_##X * BLOCK_DEPTH / ITEMS)

/// Repeats the statement for each element that a work-item moves. Neighbours follow the axis that is closer in memory.
#define EACH_ELEMENT(X, statement)                                                                                     \
  UNROLLED(round, ROUNDS(X)) {                                                                                         \
    const uint position = round * ITEMS + get_local_id(0);                                                             \
    const int line = ALONG_DEPTH_##X ? position / BLOCK_DEPTH : position % LINES_##X;                                  \
    const int k = ALONG_DEPTH_##X ? position % BLOCK_DEPTH : position / LINES_##X;                                     \
    statement;                                                                                                         \
  }

/// Zero outside the matrix.
HELPER Staged elementAt(const global Input *matrix, Index offset, bool exists) {
  return exists ? STAGE(matrix + offset) : 0;
}

HELPER void fetchSlices(Staged *a, Staged *b, const Block *block, Index front) {
  const Index rows = block->rows, columns = block->columns, left = block->depth - front;
  EACH_ELEMENT(A, a[round] =
                      elementAt(block->a, line * block->aRow + (front + k) * block->aColumn, line < rows && k < left));
  EACH_ELEMENT(
      B, b[round] = elementAt(block->b, (front + k) * block->bRow + line * block->bColumn, line < columns && k < left));
}

HELPER void multiplyBlock(Total sums[][TILE_COLUMNS], local Staged *sliceA, local Staged *sliceB, const Block *block) {
  Staged nextA[ROUNDS(A)], nextB[ROUNDS(B)];
  fetchSlices(nextA, nextB, block, 0);
  SUM_IN_PARTS(sums, block, {
    EACH_ELEMENT(A, sliceA[SLICE_INDEX(A, line, k)] = nextA[round])
    EACH_ELEMENT(B, sliceB[SLICE_INDEX(B, line, k)] = nextB[round])
    barrier(CLK_LOCAL_MEM_FENCE);
    fetchSlices(nextA, nextB, block, front + BLOCK_DEPTH);
    multiplySlices(sums, sliceA, sliceB);
    barrier(CLK_LOCAL_MEM_FENCE);
  })
}
