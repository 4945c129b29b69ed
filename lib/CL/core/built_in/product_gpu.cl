// The matrix product on a GPU. Each of SIDE x SIDE work-items keeps TILE_ROWS x TILE_COLUMNS sums in registers. Its
// rows and its columns are SIDE apart, so that neighbours use different banks and write neighbouring elements.

#define ROW_OF(i) ((int)get_local_id(0) / SIDE + (i) * SIDE)
#define COLUMN_OF(j) ((int)get_local_id(0) % SIDE + (j) * SIDE)

HELPER void multiplySlices(Sum sums[][TILE_COLUMNS], const local Sum *sliceA, const local Sum *sliceB) {
#pragma unroll 4
  for (int k = 0; k < BLOCK_DEPTH; k++)
    EACH_TOTAL sums[i][j] += sliceA[k * PITCH_A + ROW_OF(i)] * sliceB[k * PITCH_B + COLUMN_OF(j)];
}

kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void product(PARAMETERS) {
  local Sum sliceA[STAGES * SLICE_A], sliceB[STAGES * SLICE_B];
  const Block block = findBlock(ARGUMENTS);
  Sum sums[TILE_ROWS][TILE_COLUMNS];
  multiplyBlock(sums, sliceA, sliceB, &block);
  EACH_TOTAL finishIfInside(&block, sums[i][j], ROW_OF(i), COLUMN_OF(j));
}
