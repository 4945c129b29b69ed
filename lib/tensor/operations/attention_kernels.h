// The source of the kernels in attention.cpp. The keys come BLOCK at a time, and the softmax is kept as a running
// maximum and sum. No matrix of scores is stored.
#pragma once

#include <string_view>

namespace weft::tensor::detail {

inline constexpr std::string_view attentionCommon = R"(
#define BLOCK 64
typedef struct { long start, image, head, row; } Steps;
typedef struct { Steps q, k, v, mask; long queries, keys, sharers; } Sizes;
#define PARAMETERS global const T *q, global const T *k, global const T *v, global const T *mask, global T *result, Sizes s, T scale
#define HEAD(name, number) (name + s.name.start + get_global_id(2) * s.name.image + (number) * s.name.head)
#define FIND_HEAD \
  const long head = get_global_id(1); \
  q = HEAD(q, head), k = HEAD(k, head / s.sharers), v = HEAD(v, head / s.sharers), mask = HEAD(mask, head)

/* A weight this small cannot change a sum that has a 1 in it, and a denormal one would be slow. */
T weightOf(T power) {
  const T least = sizeof(T) == 4 ? -80 : -700;
  return power < least ? 0 : exp(power < least ? least : power);
}
)";

/// The queries lie in the lanes, two for each work-item, so nothing is summed across a vector.
inline constexpr std::string_view manyQueriesKernel = R"(
#define EACH_SUM UNROLLED(i, 2) UNROLLED(j, RUN)
kernel __attribute__((reqd_work_group_size(LANES, 1, 1)))
void attention(PARAMETERS) {
  FIND_HEAD;
  const int top = get_group_id(0) * 2 * LANES, keys = IS_CAUSAL ? min((int)s.keys, top + 2 * LANES) : s.keys;
  int row[2];
  T query[DEPTH][2], totals[WIDTH][2], weights[BLOCK][2], greatest[2], sum[2];
  UNROLLED(i, 2) {
    row[i] = min(top + i * LANES + (int)get_local_id(0), (int)s.queries - 1);
    greatest[i] = -INFINITY, sum[i] = 0;
    LOOP (int d = 0; d < DEPTH; d += RUN) UNROLLED(j, RUN) query[d + j][i] = q[row[i] * s.q.row + d + j] * scale;
    LOOP (int d = 0; d < WIDTH; d++) totals[d][i] = 0;
  }

  LOOP (int first = 0; first < keys; first += BLOCK) {
    const int count = min(keys - first, BLOCK);
    T before[2] = {greatest[0], greatest[1]}, sums[2][RUN];
    LOOP (int key = 0; key < count; key += RUN) {
      int own[RUN];
      UNROLLED(j, RUN) own[j] = min(first + key + j, keys - 1);
      EACH_SUM sums[i][j] = 0;
      _Pragma("unroll 2") for (long d = 0; d < DEPTH; d++) EACH_SUM sums[i][j] += query[d][i] * k[own[j] * s.k.row + d];
      EACH_SUM {
        T score = sums[i][j];
        if (MASK) score += mask[(MASK == 2 ? row[i] * s.mask.row : 0) + own[j]];
        if (IS_CAUSAL) score = own[j] > row[i] ? -INFINITY : score;
        weights[key + j][i] = score;
        greatest[i] = score > greatest[i] ? score : greatest[i];
      }
    }
    T shift[2], decay[2];
    UNROLLED(i, 2) {
      shift[i] = greatest[i] == -INFINITY ? 0 : greatest[i];
      decay[i] = exp(before[i] - shift[i]);
      sum[i] *= decay[i];
    }
    LOOP (int key = 0; key < count; key++) UNROLLED(i, 2) {
      sum[i] += weights[key][i] = weightOf(weights[key][i] - shift[i]);
    }
    LOOP (int d = 0; d < WIDTH; d += RUN) {
      EACH_SUM sums[i][j] = 0;
      global const T *values = v + first * s.v.row + d;
      _Pragma("unroll 2") for (long key = 0; key < count; key++, values += s.v.row) EACH_SUM sums[i][j] += weights[key][i] * values[j];
      EACH_SUM totals[d + j][i] = totals[d + j][i] * decay[i] + sums[i][j];
    }
  }

  /* Idle lanes have repeated the last query, and store the same values. */
  UNROLLED(i, 2) {
    const T factor = sum[i] == 0 ? 0 : 1 / sum[i];
    global T *own = result + ((get_global_id(2) * s.queries + row[i]) * get_global_size(1) + head) * WIDTH;
    LOOP (int d = 0; d < WIDTH; d += RUN) UNROLLED(j, RUN) own[d + j] = totals[d + j][i] * factor;
  }
})";

/// For decoding. A work-item has one query, whose elements lie in the lanes.
inline constexpr std::string_view oneQueryKernel = R"(
typedef JOIN(T, LANES) Vector;
#define LOAD JOIN(vload, LANES)

kernel __attribute__((reqd_work_group_size(1, 1, 1), vec_type_hint(Vector))) void attention(PARAMETERS) {
  FIND_HEAD;
  const long row = get_global_id(0), keys = IS_CAUSAL ? min(s.keys, row + 1) : s.keys;
  Vector query[DEPTH / LANES], totals[WIDTH / LANES];
  UNROLLED(d, DEPTH / LANES) query[d] = LOAD(d, q + row * s.q.row) * scale;
  UNROLLED(d, WIDTH / LANES) totals[d] = 0;
  T greatest = -INFINITY, sum = 0;

  LOOP (long first = 0; first < keys; first += BLOCK) {
    const long count = min(keys - first, (long)BLOCK);
    const T before = greatest;
    T weights[BLOCK];
    LOOP (long key = 0; key < count; key++) {
      /* Since the last token, the model's other layers have pushed the values out of the caches. */
      UNROLLED(line, (WIDTH * sizeof(T) + 63) / 64) PREFETCH((size_t)(v + (first + key) * s.v.row) + 64 * line, 3);
      Vector products = 0;
      UNROLLED(d, DEPTH / LANES) products += query[d] * LOAD(d, k + (first + key) * s.k.row);
      const T score = weights[key] = JOIN(SUM, LANES)(products) + (MASK ? mask[row * s.mask.row + first + key] : 0);
      greatest = score > greatest ? score : greatest;
    }
    const T shift = greatest == -INFINITY ? 0 : greatest, decay = exp(before - shift);
    for (long key = 0; key < count; key++) weights[key] = weightOf(weights[key] - shift);
    Vector sums[WIDTH / LANES];
    T part = 0;
    UNROLLED(d, WIDTH / LANES) sums[d] = 0;
    LOOP (long key = 0; key < count; key++) {
      part += weights[key];
      UNROLLED(d, WIDTH / LANES) sums[d] += weights[key] * LOAD(d, v + (first + key) * s.v.row);
    }
    sum = sum * decay + part;
    UNROLLED(d, WIDTH / LANES) totals[d] = totals[d] * decay + sums[d];
  }
  result += ((get_global_id(2) * s.queries + row) * get_global_size(1) + head) * WIDTH;
  UNROLLED(d, WIDTH / LANES) JOIN(vstore, LANES)(totals[d] * (sum == 0 ? 0 : 1 / sum), d, result);
})";

} // namespace weft::tensor::detail
