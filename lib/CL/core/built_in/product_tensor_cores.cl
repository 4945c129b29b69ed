// The product of matrices on a GPU's tensor cores. Each warp keeps TILE_ROWS x TILE_COLUMNS fragments of sums. A
// fragment is a 16 x 16 matrix that a warp holds, in an order that only the hardware knows. One of A or B is 32 bytes
// deep.

#if BY_LINES(A)
#define ORDER_A row_
#else
#define ORDER_A col_
#endif
#if BY_LINES(B)
#define ORDER_B col_
#else
#define ORDER_B row_
#endif

// A whole warp calls each with the same address, a multiple of 32 bytes, and the same pitch, a multiple of 16 bytes.
#define loadA JOIN(JOIN(__weft_matrix_load_a_, ORDER_A), INPUT)
#define loadB JOIN(JOIN(__weft_matrix_load_b_, ORDER_B), INPUT)
#define multiplyAdd JOIN(JOIN(__weft_matrix_multiply_, JOIN(ORDER_A, ORDER_B)), INPUT)
#define storeSums JOIN(__weft_matrix_store_, INPUT)
uint8 loadA(const local Staged *matrix, uint pitch);
uint8 loadB(const local Staged *matrix, uint pitch);
float8 multiplyAdd(uint8 a, uint8 b, float8 sums);
void storeSums(local float *byRows, float8 sums, uint pitch);

#define WARP ((int)get_local_id(0) / 32)
#define WARPS_ACROSS (BLOCK_COLUMNS / TILE_COLUMNS / 16)
#define TOP_OF(i) ((WARP / WARPS_ACROSS * TILE_ROWS + (i)) * 16)
#define LEFT_OF(j) ((WARP % WARPS_ACROSS * TILE_COLUMNS + (j)) * 16)

HELPER void multiplySlices(float8 sums[][TILE_COLUMNS], const local Staged *sliceA, const local Staged *sliceB) {
#pragma unroll
  for (int k = 0; k < BLOCK_DEPTH; k += 32 / sizeof(Staged)) {
    uint8 rows[TILE_ROWS], columns[TILE_COLUMNS];
    EACH_TOTAL {
      if (j == 0) rows[i] = loadA(sliceA + SLICE_INDEX(A, TOP_OF(i), k), PITCH(A));
      if (i == 0) columns[j] = loadB(sliceB + SLICE_INDEX(B, LEFT_OF(j), k), PITCH(B));
      sums[i][j] = multiplyAdd(rows[i], columns[j], sums[i][j]);
    }
  }
}

/// A warp puts one row of its fragments in order in local memory, and writes it from there.
#define STRIP_WIDTH (TILE_COLUMNS * 16)
#define STRIP_PITCH (STRIP_WIDTH + 8)

kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void product(PARAMETERS) {
  local union {
    struct {
      Staged a[STAGES * SLICE_SIZE(A)], b[STAGES * SLICE_SIZE(B)];
    } slices;
    float strips[ITEMS / 32][16 * STRIP_PITCH];
  } memory __attribute__((aligned(32)));
  const Block block = findBlock(ARGUMENTS);
  float8 sums[TILE_ROWS][TILE_COLUMNS];
  multiplyBlock(sums, memory.slices.a, memory.slices.b, &block);
  local float *strip = memory.strips[WARP];
  UNROLLED(i, TILE_ROWS) {
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLLED(j, TILE_COLUMNS) storeSums(strip + j * 16, sums[i][j], STRIP_PITCH);
    barrier(CLK_LOCAL_MEM_FENCE);
    finishStrip(&block, strip, STRIP_WIDTH, STRIP_PITCH, TOP_OF(i), LEFT_OF(0));
  }
}
