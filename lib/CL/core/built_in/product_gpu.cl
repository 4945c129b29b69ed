// The matrix product on a GPU. Each of SIDE x SIDE work-items keeps TILE_ROWS x TILE_COLUMNS sums in registers. Its
// rows and its columns are SIDE apart, so that neighbours use different banks and write neighbouring elements.

#define EACH_ELEMENT                                                                                                   \
  _Pragma("unroll") for (int i = 0; i < TILE_ROWS; i++) _Pragma("unroll") for (int j = 0; j < TILE_COLUMNS; j++)

kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void OWN(product)(PARAMETERS) {
  local Sum sliceA[BLOCK_DEPTH * PITCH_A], sliceB[BLOCK_DEPTH * PITCH_B];
  const Block block = findBlock(a, b, OUTPUTS);
  const int x = get_local_id(0) % SIDE, y = get_local_id(0) / SIDE;
  Sum sums[TILE_ROWS][TILE_COLUMNS], nextA[ROUNDS_A], nextB[ROUNDS_B];
  EACH_ELEMENT sums[i][j] = 0;

  fetchSlices(nextA, nextB, &block, 0);
#pragma nounroll
  for (Index front = 0; front < DEPTH; front += BLOCK_DEPTH) {
    stageSlices(sliceA, sliceB, nextA, nextB);
    barrier(CLK_LOCAL_MEM_FENCE);
    fetchSlices(nextA, nextB, &block, front + BLOCK_DEPTH);
#pragma unroll 4
    for (int k = 0; k < BLOCK_DEPTH; k++)
      EACH_ELEMENT sums[i][j] += sliceA[k * PITCH_A + y + i * SIDE] * sliceB[k * PITCH_B + x + j * SIDE];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  EACH_ELEMENT finishElement(&block, sums[i][j], y + i * SIDE, x + j * SIDE);
}
