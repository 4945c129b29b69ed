#include "tensor/operations/checks.h"

namespace weft::tensor::detail {
namespace {

/// See `Faults::record`.
constexpr const char *recordFaultKernel = R"(
kernel void record_fault(global const long *first, global const long *values, long identifier, global long *record) {
  if (*first == LONG_MAX || record[0]) return;
  record[0] = identifier;
  record[1] = values[*first];
  record[2] = *first;
})";

} // namespace

void refuseAny(const Tensor &isBad, const Tensor &values, const FaultMessage &message, Verdict verdict) {
  if (isBad.numel() == 0) return;
  constexpr DType wide = DType::Int64;
  Tensor places = apply("check", "x ? y : LONG_MAX", wide,
                        {{isBad, DType::Bool}, {positions(isBad.sizes(), isBad.device()), wide}});
  Tensor first =
      wrap(reduce(viewOf(places), std::vector(std::max<size_t>(isBad.dim(), 1), true), wide, "min(x, y)", INT64_MAX));
  places = Tensor();

  EngineLock lock(engineMutex());
  StreamState &stream = *currentStream(isBad.device().state());
  if (verdict == Verdict::Now && !stream.recording) {
    lock.unlock();
    if (auto position = first.item<int64_t>(); position != INT64_MAX)
      message.raise(values.flatten()[position].item<int64_t>(), position);
    return;
  }
  Launch launch;
  for (const Tensor &tensor : {first, packed(values.to(wide))}) launch.add(blockOf(tensor));
  launch.addValue<cl_long>(expectFault(stream, message));
  launch.add(stream.faults.record);
  runKernel(isBad.device(), {recordFaultKernel}, std::move(launch));
}

} // namespace weft::tensor::detail
