// A 3 x 3 convolution by Winograd's algorithm F(2 x 2, 3 x 3), after Lavin and Gray, "Fast Algorithms for Convolutional
// Neural Networks" (2016). A patch of 2 x 2 results takes 16 multiplications for each pair of channels, in place of 36.
#pragma once

#include <string_view>

namespace weft::tensor::detail {

/// It follows `panelFunctions`, and has the structure of `packedKernel`, with patches as the rows. The 4 x 4 pixels
/// under a patch and the 3 x 3 weights each become 16 points. Each point is a matrix product of its own. The numbers of
/// channels and of outputs are multiples of WIDTH.
inline constexpr std::string_view winogradKernel = R"(
#define POINTS 16

/* Gives `points` the panels of each point, one after the other. A line's gap keeps the points in other cache sets. */
#define POINT_PITCH (MAX_PANEL_VECTORS + TILE_VECTORS)
void transformWeights(Vector *points, global const Weight *weights, const Sizes *s, long columns, long chunk) {
  /* Weights whose taps are adjacent keep their order, as if each were a channel. */
  const long tapPitch = ADJACENT == TAPS ? TILE_VECTORS : chunk * TILE_VECTORS, channelPitch = (ADJACENT == TAPS ? 9 : 1) * TILE_VECTORS;
  LOOP (long left = 0; left < columns; left += TILE_COLUMNS) {
    Vector taps[9 * MAX_CHUNK * TILE_VECTORS];
    packPanels(taps, weights + left * s->outputStep, s, min(columns - left, (long)TILE_COLUMNS), ADJACENT == TAPS ? 9 * chunk : chunk,
               ADJACENT == TAPS ? 1 : 9);
    LOOP (long k = 0; k < chunk; k++) UNROLLED(j, TILE_VECTORS) {
      const Vector *own = taps + k * channelPitch + j;
      Vector rows[4][3];
      UNROLLED(x, 3) {
        const Vector top = own[x * tapPitch], middle = own[(3 + x) * tapPitch], bottom = own[(6 + x) * tapPitch];
        rows[0][x] = top, rows[1][x] = top + bottom + middle, rows[2][x] = top + bottom - middle, rows[3][x] = bottom;
      }
      /* The halves of the textbook's matrix are left to `transformSums`. */
      UNROLLED(y, 4) {
        const Vector ends = rows[y][0] + rows[y][2], four[4] = {rows[y][0], ends + rows[y][1], ends - rows[y][1], rows[y][2]};
        UNROLLED(x, 4) points[(y * 4 + x) * POINT_PITCH] = four[x];
      }
      points++;
    }
  }
}

/* The pixel at the top left of a patch's results. */
typedef struct {
  J image, y, x;
} Patch;

Patch findPatch(const Geometry *g, J number) {
  const J across = (g->out[1] + 1) / 2, down = (g->out[0] + 1) / 2;
  return (Patch){number / across / down, number / across % down * 2, number % across * 2};
}

global const T *pixelAt(global const T *input, global const T *zeros, const Geometry *g, long channels, Patch patch, J y, J x) {
  y += patch.y - g->padding[0], x += patch.x - g->padding[1];
  return y >= 0 & y < g->in[0] & x >= 0 & x < g->in[1] ? input + ((patch.image * g->in[0] + y) * g->in[1] + x) * channels : zeros;
}

/* A row of `points` has MAX_CHUNK channels, and each point has STRIPE_ROWS rows. */
#define STRIPE_PITCH (STRIPE_ROWS * MAX_CHUNK / WIDTH + TILE_VECTORS)
void transformPixels(Vector *points, global const T *const *pixels, long chunk) {
  LOOP (long k = 0; k < chunk; k += WIDTH, points++) {
    Vector rows[4][4];
    UNROLLED(x, 4) {
      Vector d[4];
      UNROLLED(y, 4) d[y] = JOIN(vload, WIDTH)(0, pixels[y * 4 + x] + k);
      rows[0][x] = d[0] - d[2], rows[1][x] = d[1] + d[2], rows[2][x] = d[2] - d[1], rows[3][x] = d[1] - d[3];
    }
    UNROLLED(y, 4) {
      const Vector *d = rows[y], four[4] = {d[0] - d[2], d[1] + d[2], d[2] - d[1], d[1] - d[3]};
      UNROLLED(x, 4) points[(y * 4 + x) * STRIPE_PITCH] = four[x];
    }
  }
}

/* Gives the four pixels of a patch. Returns false unless they are all finite. */
bool transformSums(Vector results[4][MAX_VECTORS], const Vector *sums, long pitch, long vectors) {
  Vector poison = 0;
  LOOP (long v = 0; v < vectors; v++) {
    Vector rows[2][4];
    UNROLLED(x, 4) {
      Vector m[4];
      UNROLLED(y, 4) m[y] = sums[(y * 4 + x) * pitch + v];
      rows[0][x] = (m[1] + m[2]) * 0.5f + m[0], rows[1][x] = (m[1] - m[2]) * 0.5f - m[3];
    }
    UNROLLED(y, 2) {
      const Vector *m = rows[y], left = (m[1] + m[2]) * 0.5f + m[0], right = (m[1] - m[2]) * 0.5f - m[3];
      results[y * 2][v] = left, results[y * 2 + 1][v] = right;
      poison += (left + right) * 0;
    }
  }
  return all(poison == 0);
}

/* The transforms subtract infinities from each other, so a patch that has one is computed again by the definition. */
void convolveDirectly(T *result, global const T *input, global const T *zeros, global const Weight *weights, const Sizes *s,
                      const Geometry *g, Patch patch, int pixel, long columns) {
  LOOP (long j = 0; j < columns; j++) {
    result[j] = 0;
    LOOP (int tap = 0; tap < 9; tap++) {
      global const T *source = pixelAt(input, zeros, g, s->channels, patch, pixel / 2 + tap / 3, pixel % 2 + tap % 3);
      LOOP (long k = 0; k < s->channels; k++)
        result[j] += (source == zeros ? 0 : source[k]) * LOAD_WEIGHT(weights + j * s->outputStep + k * s->channelStep + tap * s->tapStep);
    }
  }
}

kernel __attribute__((reqd_work_group_size(1, 1, 1), vec_type_hint(Vector)))
void ENTRY(PARAMETERS, global const T *zeros, Sizes s, Geometry g) {
  Vector panels[POINTS * POINT_PITCH], totals[POINTS * (MAX_ROWS * MAX_VECTORS + TILE_VECTORS)];
  const long top = get_group_id(1) * s.blockRows, left = get_group_id(0) * s.blockColumns;
  const long rows = min(s.rows - top, s.blockRows), columns = min(s.outputs - left, s.blockColumns);
  input += s.inputStart;
  weights += s.weightStart + left * s.outputStep;

  LOOP (long front = 0; front < s.channels; front += s.chunk) {
    const long chunk = min(s.channels - front, s.chunk);
    transformWeights(panels, weights + front * s.channelStep, &s, columns, chunk);
    Ahead ahead = lookAhead(weights, &s, left, columns, front + chunk, 9);
    const long linesPerRound = (9 * 4 * TILE_COLUMNS * sizeof(Weight) * TILE_ROWS - 1) / (64 * rows * POINTS) + 1;
    const long pitch = (s.chunk < s.channels ? s.blockRows : STRIPE_ROWS) * MAX_VECTORS + TILE_VECTORS;
    LOOP (long row = 0; row < rows; row += STRIPE_ROWS) {
      const long count = min(rows - row, (long)STRIPE_ROWS);
      Vector points[POINTS * STRIPE_PITCH];
      /* For each pixel of the stripe: where its results go, and a pixel that the next stripe is the first to read. */
      size_t targets[4 * STRIPE_ROWS], upcoming[4 * STRIPE_ROWS];
      long fetched = s.chunk < s.channels ? 4 * count : 0;
      LOOP (long i = 0; i < count || i % TILE_ROWS; i++) {
        const Patch patch = findPatch(&g, top + row + min(i, count - 1)), later = findPatch(&g, top + row + i + STRIPE_ROWS);
        if (!fetched) UNROLLED(at, 4) {
          targets[4 * i + at] = (size_t)TARGET(((long)patch.image * g.out[0] + patch.y + at / 2) * g.out[1] + patch.x + at % 2, left);
          upcoming[4 * i + at] = (size_t)pixelAt(input, zeros, &g, s.channels, later, 2 + at / 2, 2 + at % 2);
        }
        global const T *pixels[POINTS];
        UNROLLED(at, POINTS) pixels[at] = pixelAt(input + front, zeros, &g, s.channels, patch, at / 4, at % 4);
        transformPixels(points + i * (MAX_CHUNK / WIDTH), pixels, chunk);
      }
      Vector *const first = totals + (s.chunk < s.channels ? row * MAX_VECTORS : 0);
      LOOP (long point = 0; point < POINTS; point++)
        LOOP (long v = 0; v * WIDTH < columns; v += TILE_VECTORS)
          LOOP (long tile = 0; tile < count; tile += TILE_ROWS) {
            if (fetched < 4 * count) {
              LOOP (long at = 0; at < columns * sizeof(T); at += 64) PREFETCH(targets[fetched] + at, 2);
              LOOP (long at = 0; at < chunk * sizeof(T); at += 64) PREFETCH(upcoming[fetched] + at, 2);
              fetched++;
            }
            const T *source = (const T *)(points + point * STRIPE_PITCH) + tile * MAX_CHUNK;
            const Vector *panel = panels + point * POINT_PITCH + v * chunk;
            Vector sums[TILE_ROWS][TILE_VECTORS], *kept = first + point * pitch + tile * MAX_VECTORS + v;
            EACH_SUM sums[i][j] = 0;
            LOOP (long k = 0; k < chunk; k += 4) {
              fetchAhead(&ahead, linesPerRound);
              UNROLLED(step, 4) {
                EACH_SUM sums[i][j] += source[i * MAX_CHUNK + k + step] * panel[j];
                panel += TILE_VECTORS;
              }
            }
            if (front) EACH_SUM sums[i][j] += kept[i * MAX_VECTORS + j];
            EACH_SUM kept[i * MAX_VECTORS + j] = sums[i][j];
          }
      if (front + chunk < s.channels) continue;
      LOOP (long i = 0; i < count; i++) {
        const Patch patch = findPatch(&g, top + row + i);
        Vector results[4][MAX_VECTORS];
        const bool isFinite = transformSums(results, first + i * MAX_VECTORS, pitch, columns / WIDTH);
        LOOP (int pixel = 0; pixel < 4; pixel++) {
          const long y = patch.y + pixel / 2, x = patch.x + pixel % 2;
          if (y >= g.out[0] || x >= g.out[1]) continue;
          T *line = (T *)results[pixel];
          if (!isFinite) convolveDirectly(line, input, zeros, weights, &s, &g, patch, pixel, columns);
#pragma clang loop interleave_count(1)
          for (long j = 0; j < columns; j++)
            FINISH(((long)patch.image * g.out[0] + y) * g.out[1] + x, left + j, HAS_BIAS ? line[j] + bias[left + j] : line[j]);
        }
      }
    }
  }
})";

} // namespace weft::tensor::detail
