// The product of matrices on a GPU's tensor cores. Each of 4 x 2 warps keeps TILE_ROWS x TILE_COLUMNS fragments
// of sums. A fragment is a 16 x 16 matrix that a warp holds, in an order that only the hardware knows. One of A or B
// is 32 bytes deep.

// A whole warp calls each with the same address, a multiple of 32 bytes, and the same pitch, a multiple of 16 bytes.
#define loadA JOIN(__weft_matrix_load_a_, INPUT)
#define loadB JOIN(__weft_matrix_load_b_, INPUT)
#define multiplyAdd JOIN(__weft_matrix_multiply_, INPUT)
#define storeSums JOIN(__weft_matrix_store_, INPUT)
uint8 loadA(const local Staged *byColumns, uint pitch);
uint8 loadB(const local Staged *byRows, uint pitch);
float8 multiplyAdd(uint8 a, uint8 b, float8 sums);
void storeSums(local float *byRows, float8 sums, uint pitch);

#define WARP ((int)get_local_id(0) / 32)
#define TOP_OF(i) ((WARP / 2 * TILE_ROWS + (i)) * 16)
#define LEFT_OF(j) ((WARP % 2 * TILE_COLUMNS + (j)) * 16)

HELPER void multiplySlices(float8 sums[][TILE_COLUMNS], const local Staged *sliceA, const local Staged *sliceB) {
#pragma unroll
  for (int k = 0; k < BLOCK_DEPTH; k += 32 / sizeof(Staged)) {
    uint8 rows[TILE_ROWS], columns[TILE_COLUMNS];
    EACH_TOTAL {
      if (j == 0) rows[i] = loadA(sliceA + k * PITCH_A + TOP_OF(i), PITCH_A);
      if (i == 0) columns[j] = loadB(sliceB + k * PITCH_B + LEFT_OF(j), PITCH_B);
      sums[i][j] = multiplyAdd(rows[i], columns[j], sums[i][j]);
    }
  }
}

kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void product(PARAMETERS) {
  local Staged sliceA[STAGES * SLICE_A] __attribute__((aligned(32)));
  local Staged sliceB[STAGES * SLICE_B] __attribute__((aligned(32)));
  local float results[ITEMS / 32][16 * 16] __attribute__((aligned(32)));
  const Block block = findBlock(ARGUMENTS);
  float8 sums[TILE_ROWS][TILE_COLUMNS];
  multiplyBlock(sums, sliceA, sliceB, &block);
  EACH_TOTAL {
    storeSums(results[WARP], sums[i][j], 16);
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma nounroll
    for (int index = get_local_id(0) % 32; index < 16 * 16; index += 32)
      finishIfInside(&block, results[WARP][index], TOP_OF(i) + index / 16, LEFT_OF(j) + index % 16);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}
