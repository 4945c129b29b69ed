#include "devices/proxy/steps.h"

namespace weft::proxy {

void Steps::follow(const End &earlier) {
  if (earlier.queue == queue_) return;
  vendor_.check(vendor_.api.clFlush(earlier.queue.get()), "start another queue");
  waits_.append(earlier.event.get());
}

cl_int Steps::statusOf(const Handle<cl_event> &event) const {
  cl_int status = CL_QUEUED;
  const cl_int code =
      vendor_.api.clGetEventInfo(event.get(), CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
  return code == CL_SUCCESS ? status : code;
}

std::optional<uint64_t> Steps::await() {
  const Step &last = steps_[steps_.size() - 1];
  cl_event event = last.event.get();
  const cl_int result = vendor_.api.clWaitForEvents(1, &event);
  for (const Step &step : steps_) vendor_.check(std::min(statusOf(step.event), CL_COMPLETE), step.action);
  // A driver that has lost its device may fail the wait, and leave the status as it was.
  vendor_.check(result, last.action);
  if (!isTimed_) return std::nullopt;
  auto timeOf = [&](const Step &step, cl_profiling_info name) {
    cl_ulong time = 0;
    vendor_.api.clGetEventProfilingInfo(step.event.get(), name, sizeof time, &time, nullptr);
    return time;
  };
  const cl_ulong start = timeOf(steps_[0], CL_PROFILING_COMMAND_START);
  return std::max(timeOf(last, CL_PROFILING_COMMAND_END), start) - start;
}

} // namespace weft::proxy
