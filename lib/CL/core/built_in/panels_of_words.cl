// Operands for dot-product and matrix instructions: a step is a word that holds the next few elements of the depth.
// Words are kept in the type of sums, as bits. The depth is padded with zeros.
//
// With USES_PAIRS, one instruction multiplies two steps of two rows by two steps of two columns, and WIDTH is 4.

#define PER_WORD (4 / (long)sizeof(Input))
#define STEP_MULTIPLE (USES_PAIRS ? 4 : 1)
#define STEPS(depth) (((depth) + PER_WORD * STEP_MULTIPLE - 1) / (PER_WORD * STEP_MULTIPLE) * STEP_MULTIPLE)
#define ELEMENT_BITS (8 * (uint)sizeof(Input))
#define ELEMENT_MASK ((1u << ELEMENT_BITS) - 1)
#define Words JOIN(uint, WIDTH)

typedef Vector __attribute__((aligned(1))) LooseVector;

/// Of the first `count` elements, as far as they fit.
HELPER Sum wordAt(const global Input *first, long stride, long count) {
  uint word = 0;
  UNROLLED(i, PER_WORD) if (i < count) word |= (first[i * stride] & ELEMENT_MASK) << i * ELEMENT_BITS;
  return JOIN(as_, Sum)(word);
}

/// A word of each of WIDTH neighbouring lines.
HELPER Vector wordsAt(const global Input *first, long stride) {
  Words words = 0;
  UNROLLED(i, PER_WORD) words |= (LOAD_INTEGER(WIDTH, first + i * stride) & ELEMENT_MASK) << i * ELEMENT_BITS;
  return JOIN(as_, Vector)(words);
}

/// Gives the first vector both low halves, and the second both high halves.
HELPER void exchangeHalves(Vector *first, Vector *second) {
  const Vector low = (Vector)((*first).lo, (*second).lo);
  *second = (Vector)((*first).hi, (*second).hi);
  *first = low;
}

HELPER void packPanels(Vector *panels, const Block *block, const global Input *end, long front, long depth) {
  const global Input *b = block->b + front * block->bRow;
  const size_t columns = block->columns, used = (columns + WIDTH - 1) / WIDTH;
  // What has been moved in vectors: the first `doneSteps` of the first `doneVectors`.
  long doneSteps = depth / PER_WORD;
  size_t doneVectors = 0;
  if (block->bColumn == 1) {
    doneVectors = columns / WIDTH;
#pragma nounroll
    for (long k = 0; k < doneSteps; k++)
#pragma nounroll
      for (size_t v = 0; v < doneVectors; v++)
        PACKED(k, v) = wordsAt(b + k * PER_WORD * block->bRow + v * WIDTH, block->bRow);
  } else if (block->bRow == 1 && doneSteps >= WIDTH) {
    doneVectors = used;
#pragma nounroll
    for (size_t v = 0; v < used; v++)
#pragma nounroll
      for (long next = 0; next < doneSteps; next += WIDTH) {
        // The last square overlaps the one before it.
        const long k = min(next, doneSteps - WIDTH);
        Vector square[WIDTH];
        UNROLLED(i, WIDTH)
        square[i] = *(const global LooseVector *)(b + min(v * WIDTH + i, columns - 1) * block->bColumn + k * PER_WORD);
        transpose(square);
        UNROLLED(i, WIDTH) PACKED(k + i, v) = square[i];
      }
  }
#pragma nounroll
  for (size_t v = 0; v < used || v % TILE_VECTORS; v++) {
#pragma nounroll
    for (long k = v < doneVectors ? doneSteps : 0; k < STEPS(depth); k++) {
      PACKED(k, v) = 0;
      Sum *lanes = (Sum *)&PACKED(k, v);
#pragma nounroll
      for (size_t column = v * WIDTH; column < min((v + 1) * WIDTH, columns); column++)
        *lanes++ = wordAt(b + k * PER_WORD * block->bRow + column * block->bColumn, block->bRow, depth - k * PER_WORD);
    }
#if USES_PAIRS
#pragma nounroll
    for (long k = 0; k < STEPS(depth); k += 2) {
      const Vector first = PACKED(k, v), second = PACKED(k + 1, v);
      PACKED(k, v) = (Vector)(first.x, second.x, first.y, second.y);
      PACKED(k + 1, v) = (Vector)(first.z, second.z, first.w, second.w);
    }
#endif
  }
}

HELPER void packStripe(Sum *stripe, const Block *block, long top, long front, long depth) {
  const long rows = min(block->rows - top, (long)STRIPE_ROWS);
  // What is moved in squares: the first `doneSteps` of the first `doneRows`.
  const long doneRows = TRANSPOSES_A ? rows / WIDTH * WIDTH : 0, doneSteps = depth / PER_WORD / WIDTH * WIDTH;
#if TRANSPOSES_A
#pragma nounroll
  for (long k = 0; k < doneSteps; k += WIDTH)
#pragma nounroll
    for (long row = 0; row < doneRows; row += WIDTH) {
      Vector square[WIDTH];
      UNROLLED(i, WIDTH)
      square[i] = wordsAt(block->a + top + row + (front + (k + i) * PER_WORD) * block->aColumn, block->aColumn);
      transpose(square);
      UNROLLED(i, WIDTH) STORE_REAL(WIDTH, square[i], stripe + (row + i) * STRIPE_ROW + k);
    }
#endif
#pragma nounroll
  for (long row = 0; row < rows || row % TILE_ROWS; row++) {
    const global Input *from = block->a + (top + min(row, rows - 1)) * block->aRow + front * block->aColumn;
    Sum *to = stripe + row * STRIPE_ROW;
    long k = row < doneRows ? doneSteps : 0;
#pragma nounroll
    for (; block->aColumn == 1 && (k + WIDTH) * PER_WORD <= depth; k += WIDTH)
      *(Vector *)(to + k) = *(const global LooseVector *)(from + k * PER_WORD);
#pragma nounroll
    for (; k < STEPS(depth); k++)
      to[k] = wordAt(from + k * PER_WORD * block->aColumn, block->aColumn, depth - k * PER_WORD);
#if USES_PAIRS
#pragma nounroll
    for (k = 0; row % 2 && k < STEPS(depth); k += WIDTH)
      exchangeHalves((Vector *)(to - STRIPE_ROW + k), (Vector *)(to + k));
#endif
  }
}

// See lib/compiler/cpu/lower/packed_dot.h.
#if USES_PAIRS
__attribute__((const)) Vector JOIN(__weft_matrix_pairs_, SIGNS)(Vector sums, Vector a, Vector b);

// Until the end, sums[i] and sums[i + 1] hold the first and the last two columns of both rows.
#define MULTIPLY_TILE(sums, a, panel, steps)                                                                           \
  _Pragma("nounroll") for (long k = 0; k < (steps); k += 4) UNROLLED(pair, 2) UNROLLED(j, TILE_VECTORS)                \
      UNROLLED(i, TILE_ROWS) sums[i][j] = JOIN(__weft_matrix_pairs_, SIGNS)(                                           \
          sums[i][j], *(const Vector *)&a(i / 2 * 2 + pair, k), (panel)[(k + 2 * pair + i % 2) * TILE_VECTORS + j]);   \
  UNROLLED(i, TILE_ROWS / 2) UNROLLED(j, TILE_VECTORS) exchangeHalves(&sums[2 * i][j], &sums[2 * i + 1][j])
#elif DOTS_BFLOATS
#define MULTIPLY_TILE(sums, a, panel, steps)                                                                           \
  _Pragma("unroll 2") for (long k = 0; k < (steps); k++) EACH_SUM sums[i][j] =                                         \
      weft_dot_bfloat16((Words)as_uint(a(i, k)), JOIN(as_, Words)((panel)[k * TILE_VECTORS + j]), sums[i][j])
#else
__attribute__((const)) Vector JOIN(__weft_matrix_dot_, SIGNS)(Vector a, Vector b);

#define MULTIPLY_TILE(sums, a, panel, steps)                                                                           \
  _Pragma("nounroll") for (long k = 0; k < (steps); k++) EACH_SUM sums[i][j] +=                                        \
      JOIN(__weft_matrix_dot_, SIGNS)((Vector)a(i, k), (panel)[k * TILE_VECTORS + j])
#endif
