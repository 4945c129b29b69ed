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

void poll(cl_event event) {
  const auto end = std::chrono::steady_clock::now() + pollingTime;
  while (!hasEnded(event) && std::chrono::steady_clock::now() < end) std::this_thread::yield();
}

/// Ready at once if the driver refuses a callback.
std::future<void> endOf(cl_event event) {
  // The callback owns the promise, since it may come after an interruption.
  auto *promise = new std::promise<void>;
  std::future<void> end = promise->get_future();
  auto keep = [](cl_event, cl_int, void *given) {
    std::unique_ptr<std::promise<void>>(static_cast<std::promise<void> *>(given))->set_value();
  };
  if (clSetEventCallback(event, CL_COMPLETE, keep, promise) != CL_SUCCESS) keep(event, CL_COMPLETE, promise);
  return end;
}

} // namespace

void set_waiter(Waiter waiter) { chosenWaiter = waiter; }

bool detail::awaitCondition(const TimedWait &isOver, Interruption interruption) {
  const Waiter waiter = chosenWaiter;
  if (waiter) waiter(isOver, interruption == Interruption::Allowed);
  return waiter != nullptr;
}

bool detail::hasWaiter() { return chosenWaiter != nullptr; }

void detail::awaitEvent(cl_event event, clAssistEventWEFT_t *assist) {
  if (!hasWaiter() || hasEnded(event)) return;
  std::future<void> end;
  auto isOver = [&](std::chrono::milliseconds limit) {
    const auto deadline = std::chrono::steady_clock::now() + limit;
    if (assist)
      assist(event, std::chrono::nanoseconds(limit).count());
    else if (!end.valid())
      poll(event);
    if (hasEnded(event)) return true;
    if (std::chrono::steady_clock::now() >= deadline) return false;
    if (!end.valid()) end = endOf(event);
    return end.wait_until(deadline) == std::future_status::ready;
  };
  awaitCondition(isOver, Interruption::Allowed);
}

} // namespace weft::tensor
