#include "tensor/operations/row_norm.h"

namespace weft::tensor::detail {
namespace {

/// A row is read three times, so it should stay in the cache. Each lane's sum is then short enough to be accurate.
constexpr int64_t maxNormLength = 1 << 14;

constexpr std::string_view rowNormKernel = R"(
kernel __attribute__((reqd_work_group_size(1, 1, 1), vec_type_hint(float16)))
void weft_norm(global const float *x, global const float *weight, global const float *bias, global float *result, long length, float eps) {
  x += get_global_id(0) * length, result += get_global_id(0) * length;
  float16 sums = 0, squares = 0;
  if (IS_CENTERED)
    for (long i = 0; i < length / 16; i++) sums += vload16(i, x);
  const float mean = SUM16(sums) / length;
  for (long i = 0; i < length / 16; i++) squares += (vload16(i, x) - mean) * (vload16(i, x) - mean);
  const float factor = rsqrt(SUM16(squares) / length + eps);
  for (long i = 0; i < length / 16; i++) {
    float16 value = (vload16(i, x) - mean) * factor;
    if (HAS_WEIGHT) value *= vload16(i, weight);
    if (HAS_BIAS) value += vload16(i, bias);
    vstore16(value, i, result);
  }
})";

} // namespace

Tensor normalizeRows(const Tensor &x, const Shape &shape, const Tensor &weight, const Tensor &bias, bool isCentered,
                     double eps) {
  auto isPlain = [&](const Tensor &t) {
    return t.dtype() == DType::Float32 && !isTracked(t) && t.device() == x.device();
  };
  auto fits = [&](const Tensor &parameter) {
    return !parameter.defined() || (isPlain(parameter) && parameter.sizes() == shape);
  };
  const int64_t length = countOf(shape);
  if (!x.device().state().isCpu || !isPlain(x) || !fits(weight) || !fits(bias) || !x.is_contiguous() ||
      x.numel() == 0 || length > maxNormLength || length % 16 != 0)
    return {};
  const Tensor rows = packed(x);
  Tensor result = x.new_empty(x.sizes());
  EngineLock lock(engineMutex());
  Launch launch = launchOver({x.numel() / length}, {1});
  for (const Tensor &tensor : {rows, weight, bias, result})
    launch.add(blockOf(tensor.defined() ? packed(tensor) : rows));
  launch.addValue<cl_long>(length);
  addScalar(launch, eps, DType::Float32);
  runKernel(x.device(),
            {std::string(rowNormKernel),
             {},
             {{"IS_CENTERED", {isCentered}}, {"HAS_WEIGHT", {weight.defined()}}, {"HAS_BIAS", {bias.defined()}}}},
            std::move(launch));
  return result;
}

} // namespace weft::tensor::detail
