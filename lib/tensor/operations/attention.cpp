#include "tensor/operations/attention_kernels.h"
#include "tensor/state.h"
#include "weft/layers.h"

#include <cmath>

namespace weft::tensor {

using namespace detail;

namespace {

/// Fewer queries would leave most lanes idle. Longer vectors would not stay in the first-level cache.
constexpr int64_t manyQueries = 6, maxFusedDepth = 256;

/// All are (batch, heads, length, depth), in the type that is computed in. The mask is added to the scores.
struct Attention {
  const DeviceState &device() const { return query.device().state(); }
  int64_t lanes() const { return static_cast<int64_t>(device().vectorBytes / element_size(query.dtype())); }
  bool hasManyQueries() const { return query.size(2) >= manyQueries; }

  bool suitsKernel() const {
    auto fits = [&](int64_t depth) { return depth % (hasManyQueries() ? 4 : lanes()) == 0 && depth <= maxFusedDepth; };
    return device().isCpu && fits(query.size(3)) && fits(value.size(3)) && query.numel() && value.numel() &&
           std::max(query.size(2), key.size(2)) < 1 << 30 &&
           !std::ranges::any_of(std::array{query, key, value, mask}, isTracked);
  }

  Tensor fused() const {
    const int64_t batch = query.size(0), heads = query.size(1), queries = query.size(2), keys = key.size(2);
    const Tensor result = query.new_empty({batch, queries, heads, value.size(3)});
    const Tensor added = mask.defined() ? mask.expand({-1, -1, -1, keys}) : query;
    EngineLock lock(engineMutex());
    Launch launch = hasManyQueries() ? launchOver({divideUp(queries, 2 * lanes()) * lanes(), heads, batch}, {lanes()})
                                     : launchOver({queries, heads, batch}, {1});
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
    runKernel(query.device(),
              {std::string(attentionCommon).append(hasManyQueries() ? manyQueriesKernel : oneQueryKernel),
               query.dtype(),
               {{"LANES", {lanes()}},
                {"RUN", {device().vectorRegisters == 32 && (query.size(3) | value.size(3)) % 8 == 0 ? 8 : 4}},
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
