#include "tensor/state.h"
#include "weft/layers.h"

#include <cmath>

namespace weft::tensor {

using namespace detail;

namespace {

/// The queries lie in the lanes, two for each work-item, so nothing is summed across a vector. The keys come BLOCK at a
/// time, and the softmax is kept as a running maximum and sum. No matrix of scores is stored.
constexpr std::string_view attentionKernel = R"(
#define BLOCK 64
#define EACH_SUM UNROLLED(i, 2) UNROLLED(j, RUN)
typedef struct { long start, image, head, row; } Steps;
typedef struct { Steps q, k, v, mask; long queries, keys, sharers; } Sizes;
#define HEAD(name, number) (name + s.name.start + get_global_id(2) * s.name.image + (number) * s.name.head)

kernel __attribute__((reqd_work_group_size(LANES, 1, 1)))
void attention(global const T *q, global const T *k, global const T *v, global const T *mask, global T *result, Sizes s, T scale) {
  const long head = get_global_id(1);
  q = HEAD(q, head), k = HEAD(k, head / s.sharers), v = HEAD(v, head / s.sharers), mask = HEAD(mask, head);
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
      /* A weight this small cannot change a sum that has a 1 in it, and a denormal one would be slow. */
      const T power = weights[key][i] - shift[i], least = sizeof(T) == 4 ? -80 : -700;
      sum[i] += weights[key][i] = power < least ? 0 : exp(power < least ? least : power);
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

/// With fewer queries most lanes would be idle. Longer vectors would not stay in the first-level cache.
constexpr int64_t minFusedQueries = 6, maxFusedDepth = 256;

/// All are (batch, heads, length, depth), in the type that is computed in. The mask is added to the scores.
struct Attention {
  bool suitsKernel() const {
    auto fits = [](int64_t depth) { return depth % 4 == 0 && depth <= maxFusedDepth; };
    return query.device().state().isCpu && query.size(2) >= minFusedQueries && fits(query.size(3)) &&
           fits(value.size(3)) && query.numel() && value.numel() && std::max(query.size(2), key.size(2)) < 1 << 30 &&
           !std::ranges::any_of(std::array{query, key, value, mask}, isTracked);
  }

  Tensor fused() const {
    const int64_t batch = query.size(0), heads = query.size(1), queries = query.size(2), keys = key.size(2);
    const auto lanes = static_cast<int64_t>(query.device().state().vectorBytes / element_size(query.dtype()));
    const Tensor result = query.new_empty({batch, queries, heads, value.size(3)});
    const Tensor added = mask.defined() ? mask.expand({-1, -1, -1, keys}) : query;
    EngineLock lock(engineMutex());
    Launch launch = launchOver({divideUp(queries, 2 * lanes) * lanes, heads, batch}, {lanes});
    std::array<cl_long, 19> sizes{};
    auto *next = sizes.begin();
    for (const Tensor &given : {query, key, value, added}) {
      const Tensor operand = given.strides()[3] == 1 ? given : packed(given);
      launch.add(blockOf(operand));
      *next++ = operand.storage_offset();
      for (int64_t dim = 0; dim < 3; ++dim) *next++ = operand.size(dim) == 1 ? 0 : operand.strides()[dim];
    }
    std::ranges::copy(std::array{queries, keys, heads / key.size(1)}, next);
    launch.add(blockOf(result));
    launch.addValue(sizes);
    addScalar(launch, scale, query.dtype());
    const bool maskHasRows = added.size(2) > 1 && added.strides()[2] != 0;
    // AVX2 has 16 registers. NEON and AVX-512 have 32.
    const bool hasRoom = query.device().state().vectorBytes != 32;
    runKernel(query.device(),
              {std::string(attentionKernel),
               query.dtype(),
               {{"LANES", {lanes}},
                {"RUN", {hasRoom && (query.size(3) | value.size(3)) % 8 == 0 ? 8 : 4}},
                {"DEPTH", {query.size(3)}},
                {"WIDTH", {value.size(3)}},
                {"IS_CAUSAL", {isCausal}},
                {"MASK", {mask.defined() ? 1 + maskHasRows : 0}}}},
              std::move(launch));
    return result.transpose(1, 2);
  }

  /// The heads that share their keys are more rows of one product.
  Tensor composed() const {
    const int64_t batch = query.size(0), heads = query.size(1), queries = query.size(2), keys = key.size(2);
    auto shared = [&](const Tensor &x) {
      return x.reshape({batch, key.size(1), heads / key.size(1) * queries, x.size(3)});
    };
    Tensor scores = matmul(shared(query), key.transpose(2, 3)).view({batch, heads, queries, keys}) * scale;
    Tensor added = mask, isEmpty;
    if (isCausal) {
      const Tensor future = triu(query.new_full({queries, keys}, -HUGE_VAL), 1);
      added = mask.defined() ? mask + future : future;
    }
    if (mask.defined()) isEmpty = eq(added, -HUGE_VAL).all(-1, true);
    if (added.defined()) scores = scores + (isEmpty.defined() ? where(isEmpty, 0, added) : added);
    const Tensor result = matmul(shared(softmax(scores, -1)), value).view({batch, heads, queries, value.size(3)});
    return isEmpty.defined() ? where(isEmpty, 0, result) : result;
  }

  Tensor query, key, value, mask;
  bool isCausal;
  double scale;
};

} // namespace

Tensor scaled_dot_product_attention(const Tensor &query, const Tensor &key, const Tensor &value,
                                    const AttentionOptions &options) {
  constexpr const char *name = "scaled_dot_product_attention";
  for (const Tensor &other : {key, value}) requireAlike(name, query, other);
  require<DTypeError>(is_floating_point(query.dtype()), "{}: {} is not floating-point", name, query);
  require(query.dim() == 4 && key.dim() == 4 && value.dim() == 4 && query.size(0) == key.size(0) && key.size(1) > 0 &&
              query.size(1) % key.size(1) == 0 && query.size(3) == key.size(3) &&
              std::equal(key.sizes().begin(), key.sizes().end() - 1, value.sizes().begin()),
          "{}: the query {}, the key {} and the value {} do not fit together as (batch, heads, length, depth)", name,
          query, key, value);
  const DType wide = accumulatorType(query.dtype());
  Tensor mask = options.mask;
  if (mask.defined()) {
    requireSameDevice(name, query, mask);
    const Shape scores{query.size(0), query.size(1), query.size(2), key.size(2)};
    require(broadcast(scores, mask.sizes()) == scores, "{}: the mask {} does not broadcast to {}", name, mask, scores);
    require<DTypeError>(mask.dtype() == DType::Bool || is_floating_point(mask.dtype()),
                        "{}: the mask {} is neither Bool nor floating-point", name, mask);
    mask = mask.dtype() == DType::Bool ? where(mask, 0, query.new_full({}, -HUGE_VAL, {wide})) : mask.to(wide);
    while (mask.dim() < 4) mask = mask.unsqueeze(0);
  }
  const Attention attention{
      query.to(wide), key.to(wide),      value.to(wide),
      mask,           options.is_causal, options.scale.value_or(1 / std::sqrt(static_cast<double>(query.size(3))))};
  return asFresh((attention.suitsKernel() ? attention.fused() : attention.composed()).to(query.dtype()));
}

} // namespace weft::tensor
