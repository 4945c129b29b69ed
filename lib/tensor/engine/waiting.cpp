#include "tensor/engine/waiting.h"

#include <atomic>
#include <future>
#include <thread>

namespace weft::tensor {
namespace {

std::atomic<Waiter> chosenWaiter = nullptr;

/// A callback has to wake two threads, which takes longer than a short kernel.
constexpr std::chrono::microseconds pollingTime{100};

bool hasEnded(cl_event event) {
  cl_int status = CL_COMPLETE;
  clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
  return status <= CL_COMPLETE;
}

} // namespace

void set_waiter(Waiter waiter) { chosenWaiter = waiter; }

bool detail::awaitCondition(const TimedWait &isOver, Interruption interruption) {
  const Waiter waiter = chosenWaiter;
  if (waiter) waiter(isOver, interruption == Interruption::Allowed);
  return waiter != nullptr;
}

void detail::awaitEvent(cl_event event, Interruption interruption) {
  if (!chosenWaiter || hasEnded(event)) return;
  // The callback owns the promise, since it may come after an interruption.
  auto *promise = new std::promise<void>;
  const std::future<void> end = promise->get_future();
  auto keep = [](cl_event, cl_int, void *given) {
    std::unique_ptr<std::promise<void>>(static_cast<std::promise<void> *>(given))->set_value();
  };
  if (clSetEventCallback(event, CL_COMPLETE, keep, promise) != CL_SUCCESS) return delete promise;
  awaitCondition([&](std::chrono::milliseconds limit) { return end.wait_for(limit) == std::future_status::ready; },
                 interruption);
}

void detail::awaitQueue(cl_command_queue queue, Interruption interruption, bool polls) {
  cl_event event = nullptr;
  if (!chosenWaiter || clEnqueueMarkerWithWaitList(queue, 0, nullptr, &event) != CL_SUCCESS) return;
  const std::shared_ptr<_cl_event> owner(event, clReleaseEvent);
  clFlush(queue);
  const auto end = std::chrono::steady_clock::now() + pollingTime;
  while (polls && !hasEnded(event) && std::chrono::steady_clock::now() < end) std::this_thread::yield();
  awaitEvent(event, interruption);
}

} // namespace weft::tensor
