// The matrix product on a GPU. Each of SIDE x SIDE work-items keeps TILE_ROWS x TILE_COLUMNS sums in registers. Its
// lines are SIDE apart, so that neighbours use different banks. Where the slice has lines side by side, they come in
// runs of up to 16 bytes, which are one load.

#define LINE_RUN(X) (BY_LINES(X) ? 1 : min(LINES_##X / SIDE, 16 / (int)sizeof(Sum)))
#define LINE_OF(X, item, i) (((i) / LINE_RUN(X) * SIDE + (int)(item)) * LINE_RUN(X) + (i) % LINE_RUN(X))
#define ROW_OF(i) LINE_OF(A, get_local_id(0) / SIDE, i)
#define COLUMN_OF(j) LINE_OF(B, get_local_id(0) % SIDE, j)

// Slices that pass through registers leave too few for more.
#define STEPS_AT_ONCE (STAGES > 1 ? BLOCK_DEPTH : 4)

HELPER void multiplySlices(Sum sums[][TILE_COLUMNS], const local Sum *sliceA, const local Sum *sliceB) {
#pragma unroll STEPS_AT_ONCE
  for (int k = 0; k < BLOCK_DEPTH; k++)
    EACH_TOTAL sums[i][j] += sliceA[SLICE_INDEX(A, ROW_OF(i), k)] * sliceB[SLICE_INDEX(B, COLUMN_OF(j), k)];
}

kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void product(PARAMETERS) {
  local Sum sliceA[STAGES * SLICE_SIZE(A)] __attribute__((aligned(16)));
  local Sum sliceB[STAGES * SLICE_SIZE(B)] __attribute__((aligned(16)));
  const Block block = findBlock(ARGUMENTS);
  Sum sums[TILE_ROWS][TILE_COLUMNS];
  multiplyBlock(sums, sliceA, sliceB, &block);
  EACH_TOTAL finishIfInside(&block, sums[i][j], ROW_OF(i), COLUMN_OF(j));
}
