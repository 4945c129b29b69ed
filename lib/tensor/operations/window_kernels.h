// The source of the kernels in window_product.cpp. The input and the result have their channels last.
#pragma once

#include <string_view>

namespace weft::tensor::detail {

inline constexpr std::string_view windowProductCommon = R"(
typedef struct {
  long rows, channels, outputs, groups; /* The channels and the outputs are those of one group. */
  long inputStart, weightStart, outputStep, channelStep, tapStep;
  long blockRows, blockColumns, chunk;
} Sizes;
#define PARAMETERS FUSED_PARAMETERS, global const T *input, global const Weight *weights, global const T *bias
)";

/// A work-item makes one channel of `blockRows` neighbouring pixels. The weights are (tap, channel, output).
inline constexpr std::string_view directKernel = R"(
kernel void ENTRY(PARAMETERS, Sizes s, Geometry g) {
  fixGeometry(&g);
  const J column = get_global_id(0), columns = s.outputs * s.groups, line = get_global_id(2);
  if (column >= columns) return;
  const J channels = IS_DEPTHWISE ? 1 : s.channels, first = get_global_id(1) * s.blockRows;
  input += s.inputStart + (IS_DEPTHWISE ? column : IS_GROUPED ? column / (J)s.outputs * channels : 0);
  weights += column;
  Place place = locate(&g, line, first);
  LOOP (J x = first, end = min(first + (J)s.blockRows, g.out[RANK - 1]); x < end; x++) {
    T total = HAS_BIAS ? bias[column] : (T)0, part = 0, run = 0;
    uint terms = 0;
    EACH_TAP(g) {
      J pixel;
      if (!findPixel(&g, &place, tap, &pixel)) continue;
      global const T *own = input + pixel * channels * (J)s.groups;
#if IS_DEPTHWISE && FIXED_TAPS
      total += MUL(*own, weights[tap * columns]);
#else
      for (J channel = 0; channel < channels; channel++) {
        part += MUL(own[channel], weights[(tap * channels + channel) * columns]);
        /* A long sum is added in parts, and those in runs. */
        if (++terms % 256 == 0) run += part, part = 0;
        if (terms % 65536 == 0) total += run, run = 0;
      }
#endif
    }
    FINISH(line * g.out[RANK - 1] + x, column, IS_DEPTHWISE && FIXED_TAPS ? total : total + (run + part));
    place.corner[RANK - 1] += g.stride[RANK - 1];
  }
})";

/// For the kernels on CPUs. The weights are read where they lie, so no packed copy can go stale.
inline constexpr std::string_view panelFunctions = R"(
#define TILE_COLUMNS (TILE_VECTORS * WIDTH)
#define EACH_SUM UNROLLED(i, TILE_ROWS) UNROLLED(j, TILE_VECTORS)
#define PACKED(k, v) panels[((v) / TILE_VECTORS * depth + (k)) * TILE_VECTORS + (v) % TILE_VECTORS]

/* Gives PART vectors, with neighbouring weights of WIDTH columns. The loads put each part in its place, so that no shuffle
   crosses from one 16 bytes to another. */
void loadTransposed(Vector *vectors, global const Weight *const *columns, ulong at) {
#define OWN_PART(part) LOAD_PART(columns[part * PART + i] + at)
  UNROLLED(i, PART) vectors[i] = JOIN_PARTS(OWN_PART);
  UNROLLED(round, PART / 2) {
    Vector next[PART];
    UNROLLED(i, PART / 2) next[i] = EVENS(vectors[2 * i], vectors[2 * i + 1]), next[i + PART / 2] = ODDS(vectors[2 * i], vectors[2 * i + 1]);
    UNROLLED(i, PART) vectors[i] = next[i];
  }
}

/* A panel's rows are in the order (tap, channel). The last panel is filled up with copies of the last column. */
void packPanels(Vector *panels, global const Weight *weights, const Sizes *s, ulong columns, ulong chunk, ulong taps) {
  const ulong depth = chunk * taps, vectors = (columns + TILE_COLUMNS - 1) / TILE_COLUMNS * TILE_VECTORS;
  ulong done = 0;
#if ADJACENT == OUTPUTS
  done = columns / WIDTH;
  LOOP (ulong tap = 0; tap < taps; tap++)
    LOOP (ulong channel = 0; channel < chunk; channel++) {
      global const Weight *row = weights + channel * s->channelStep + tap * s->tapStep;
      const ulong k = tap * chunk + channel;
      ulong v = 0;
      LOOP (; v + TILE_VECTORS <= done; v += TILE_VECTORS) {
        UNROLLED(i, ROWS_IN_WORD) PREFETCH((size_t)(row + v * WIDTH) + (8 * s->channelStep + i * s->channelStep / ROWS_IN_WORD) * sizeof(Weight), 3);
        UNROLLED(j, TILE_VECTORS) panels[v * depth + k * TILE_VECTORS + j] = LOAD_WEIGHTS(row + (v + j) * WIDTH);
      }
      LOOP (; v < done; v++) PACKED(k, v) = LOAD_WEIGHTS(row + v * WIDTH);
    }
#else
  const ulong runs = ADJACENT == TAPS ? 1 : taps, length = ADJACENT == TAPS ? depth : chunk;
  if (length >= PART) done = vectors;
  LOOP (ulong v = 0; v < done; v++) {
    global const Weight *own[WIDTH];
    UNROLLED(i, WIDTH) own[i] = weights + min(v * WIDTH + i, columns - 1) * s->outputStep;
    LOOP (ulong run = 0; run < runs; run++)
      LOOP (ulong next = 0; next < length; next += PART) {
        /* The last part overlaps the one before it. */
        const ulong k = min(next, length - PART);
        Vector loaded[PART];
        loadTransposed(loaded, own, run * s->tapStep + k);
        UNROLLED(i, PART) {
          const uint at = k + i;
          PACKED(ADJACENT == TAPS && taps > 1 ? at % (uint)taps * chunk + at / (uint)taps : run * chunk + k + i, v) = loaded[i];
        }
      }
  }
#endif
  LOOP (ulong v = done; v < vectors; v++)
    LOOP (ulong tap = 0; tap < taps; tap++)
      LOOP (ulong channel = 0; channel < chunk; channel++)
        LOOP (ulong lane = 0; lane < WIDTH; lane++)
          ((T *)&PACKED(tap * chunk + channel, v))[lane] = LOAD_WEIGHT(
              weights + min(v * WIDTH + lane, columns - 1) * s->outputStep + channel * s->channelStep + tap * s->tapStep);
}

#if PAIRS_CHANNELS
/* The taps of two channels lie in a row, and so the words that were packed hold neighbouring taps. This gives each word
   the same tap of both channels. */
void pairChannels(Vector *panels, const Geometry *g, ulong columns, ulong chunk) {
  const ulong depth = chunk * g->taps;
  LOOP (ulong v = 0; v * WIDTH < columns; v++)
    LOOP (ulong pair = 0; pair < chunk; pair++) {
      Bits halves[2 * (FIXED_TAPS ? FIXED_TAPS : MAX_DEPTH)];
#define WORD *(Bits *)&PACKED(tap * chunk + pair, v)
      EACH_TAP(*g) halves[2 * tap] = WORD & 0xFFFF, halves[2 * tap + 1] = WORD >> 16;
      EACH_TAP(*g) WORD = halves[tap] | halves[g->taps + tap] << 16;
    }
}
#endif

/* The weights that will be packed next, as runs of cache lines. They are fetched among the products, a line or two at a
   time, since a burst would stall until most of it had arrived. */
typedef struct {
  size_t next, end;
  long runs, pitch, length;
} Ahead;

void fetchAhead(Ahead *ahead, long lines) {
  LOOP (; lines > 0 && ahead->runs > 0; lines--) {
    PREFETCH(ahead->next, 2);
    if (UNLIKELY((ahead->next += 64) >= ahead->end)) ahead->end += ahead->pitch, ahead->next = ahead->end - ahead->length, ahead->runs--;
  }
}

/* After a block's last chunk, this thread is likely to get the block to the right. */
Ahead lookAhead(global const Weight *weights, const Sizes *s, long left, long columns, long next, long taps) {
  if (next >= s->channels) weights += columns * s->outputStep, columns = min(columns, s->outputs - left - columns), next = 0;
  const long chunk = min(s->chunk, s->channels - next), length = (ADJACENT == OUTPUTS ? columns : chunk * taps) * sizeof(Weight);
  const size_t start = (size_t)(weights + next * s->channelStep);
  const long runs = columns <= 0 || (ADJACENT != TAPS && taps > 1) ? 0 : ADJACENT == OUTPUTS ? chunk * ROWS_IN_WORD : columns;
  return (Ahead){start, start + length, runs, (ADJACENT == OUTPUTS ? s->channelStep / ROWS_IN_WORD : s->outputStep) * sizeof(Weight), length};
}
)";

/// It follows `panelFunctions`. A work-item makes `blockColumns` channels of `blockRows` lines: so few channels that
/// the lines under a window stay in a cache. It makes RUN neighbouring pixels at a time, which share their loads.
inline constexpr std::string_view depthwiseKernel = R"(
#define RUN TILE_ROWS
#define ROWS (FIXED_TAPS / LINE_TAPS)
#define SPAN ((RUN - 1) * STRIDE + (LINE_TAPS - 1) * DILATION + 1)
kernel __attribute__((reqd_work_group_size(1, 1, 1), vec_type_hint(Vector)))
void ENTRY(PARAMETERS, global const T *zeros, Sizes s, Geometry g) {
  fixGeometry(&g);
  const long width = g.out[RANK - 1], length = g.in[RANK - 1];
  const long left = get_group_id(0) * s.blockColumns, columns = min(s.groups - left, s.blockColumns);
  const long first = get_group_id(1) * MAX_PIXELS, end = min(first + MAX_PIXELS, width);
  const long top = get_group_id(2) * s.blockRows, bottom = min(top + s.blockRows, s.rows / width);
  Vector panel[FIXED_TAPS][TILE_VECTORS];
  packPanels(panel[0], weights + s.weightStart + left * s.outputStep, &s, columns, 1, FIXED_TAPS);
  LOOP (long line = top; line < bottom; line++) {
    Place place = locate(&g, line, 0);
    place.corner[RANK - 1] = 0;
    global const T *lines[ROWS];
    UNROLLED(row, ROWS) {
      J pixel;
      lines[row] = findPixel(&g, &place, row * LINE_TAPS, &pixel) ? input + s.inputStart + pixel * s.groups + left : 0;
    }
    LOOP (long next = first; next < end; next += RUN) {
      /* The last run overlaps the one before it, and stores the same values again. */
      const long x = min(next, end - RUN), corner = x * STRIDE - g.padding[RANK - 1];
      global const T *sources[ROWS][SPAN];
      UNROLLED(row, ROWS) UNROLLED(i, SPAN)
        sources[row][i] = lines[row] && (ulong)(corner + i) < length ? lines[row] + (corner + i) * s.groups : zeros;
#pragma clang loop vectorize(assume_safety) interleave_count(1)
      for (long j = 0; j < columns; j++) {
        T totals[RUN];
        UNROLLED(i, RUN) totals[i] = HAS_BIAS ? bias[left + j] : (T)0;
        UNROLLED(row, ROWS) UNROLLED(tap, LINE_TAPS) UNROLLED(i, RUN)
          totals[i] += sources[row][i * STRIDE + tap * DILATION][j] * ((const T *)panel[row * LINE_TAPS + tap])[j];
        UNROLLED(i, RUN) FINISH(line * width + x + i, left + j, totals[i]);
      }
    }
  }
})";

/// An implicit matrix product. A work-item makes a block of pixels and output channels. For each `chunk` of the input
/// channels it packs the weights into panels, which stay in the second-level cache. Then TILE_ROWS pixels meet each
/// panel, with their sums in registers. `zeros` stands for a pixel in the padding.
inline constexpr std::string_view packedKernel = R"(
#define LOW_ROWS (TILE_ROWS / 4 * 2)
kernel __attribute__((reqd_work_group_size(1, 1, 1), vec_type_hint(Vector)))
void ENTRY(PARAMETERS, global const T *zeros, Sizes s, Geometry g) {
  fixGeometry(&g);
  Vector panels[MAX_VECTORS * MAX_DEPTH], totals[MAX_ROWS * MAX_VECTORS];
  const long group = get_group_id(2), top = get_group_id(1) * s.blockRows, left = get_group_id(0) * s.blockColumns;
  const long rows = min(s.rows - top, s.blockRows), columns = min(s.outputs - left, s.blockColumns);
  const long firstColumn = group * s.outputs + left, pitch = s.blockColumns / WIDTH, pixelStep = s.channels * s.groups;
  input += s.inputStart + group * s.channels;
  weights += s.weightStart + firstColumn * s.outputStep;
#if !IS_POINTWISE
  long offsets[MAX_DEPTH]; /* Of each tap from the first. */
  const Place origin = {0};
  LOOP (J tap = 0, pixel; tap < g.taps; tap++) findPixel(&g, &origin, tap, &pixel), offsets[tap] = pixel * pixelStep;
#endif

  LOOP (long front = 0; front < s.channels; front += s.chunk) {
    const long chunk = FIXED_CHUNK ? FIXED_CHUNK : min(s.channels - front, s.chunk), depth = chunk * g.taps;
    packPanels(panels, weights + front * s.channelStep, &s, columns, chunk, g.taps);
#if PAIRS_CHANNELS
    pairChannels(panels, &g, columns, chunk);
#endif
    Ahead ahead = lookAhead(weights, &s, left, columns, front + chunk, g.taps);
    const long linesPerRound = (STEPS * TILE_COLUMNS * ROWS_IN_WORD * sizeof(Weight) * TILE_ROWS - 1) / (64 * rows) + 1;
    LOOP (long row = 0; row < rows; row += TILE_ROWS) {
      global const T *sources[IS_POINTWISE ? 1 : MAX_DEPTH][TILE_ROWS];
#if IS_POINTWISE
      UNROLLED(i, TILE_ROWS) sources[0][i] = input + (top + min(row + i, rows - 1)) * pixelStep + front;
#else
      const J width = g.out[RANK - 1], first = top + row, last = g.taps - 1;
      const Place start = locate(&g, first / width, first % width), end = locate(&g, first / width, first % width + TILE_ROWS - 1);
      J corner, pixel;
      if (first % width + TILE_ROWS <= width && findPixel(&g, &start, 0, &corner) && findPixel(&g, &end, last, &pixel)) {
        /* The windows are neighbours in one line, and none reaches into the padding. */
        LOOP (long tap = 0; tap < g.taps; tap++)
          UNROLLED(i, TILE_ROWS) sources[tap][i] = input + corner * pixelStep + front + offsets[tap] + i * g.stride[RANK - 1] * pixelStep;
      } else {
        LOOP (int i = 0; i < TILE_ROWS; i++) {
          const J position = top + min(row + i, rows - 1);
          const Place place = locate(&g, position / width, position % width);
          EACH_TAP(g) sources[tap][i] = findPixel(&g, &place, tap, &pixel) ? input + pixel * pixelStep + front : zeros;
        }
      }
#endif
      Vector *kept = totals + (s.chunk < s.channels ? row * pitch : 0);
      const Vector *panel = panels;
      LOOP (long v = 0; v * WIDTH < columns; v += TILE_VECTORS) {
        /* Otherwise the stores would all wait for their cache lines, with no products to hide that. */
        if (front + chunk == s.channels)
          UNROLLED(i, TILE_ROWS) UNROLLED(line, (TILE_COLUMNS * sizeof(T) + 63) / 64)
            PREFETCH(TARGET(top + row + i, firstColumn + v * WIDTH + line * 64 / sizeof(T)), 3);
        Vector sums[TILE_ROWS][TILE_VECTORS];
        EACH_SUM sums[i][j] = 0;
        /* 128 rows in tiles of 6 leave 2. Such a low tile has its own copy of the loop, without the idle rows. */
        UNROLLED(isLow, 2) if (isLow == (rows - row <= LOW_ROWS)) LOOP (long tap = 0; tap < g.taps; tap++) {
          long k = 0;
#define STEP { EACH_SUM if (!isLow || i < LOW_ROWS) ADD_PRODUCT(sums[i][j], sources[tap][i][k], panel[j]); k++, panel += TILE_VECTORS; }
          LOOP (; k + STEPS <= chunk;) {
            fetchAhead(&ahead, linesPerRound);
            UNROLLED(step, STEPS) STEP
          }
          LOOP (; k < chunk;) STEP
        }
        if (front) EACH_SUM sums[i][j] += kept[i * pitch + v + j];
        EACH_SUM kept[i * pitch + v + j] = sums[i][j];
      }
      if (front + chunk < s.channels) continue;
      LOOP (long i = 0; i < min(rows - row, (long)TILE_ROWS); i++) {
        const T *line = (const T *)(kept + i * pitch);
#pragma clang loop interleave_count(INTERLEAVED)
        for (long j = 0; j < columns; j++)
          FINISH(top + row + i, firstColumn + j, HAS_BIAS ? line[j] + bias[firstColumn + j] : line[j]);
      }
    }
  }
})";

} // namespace weft::tensor::detail
