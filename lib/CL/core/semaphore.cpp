#include "CL/core/semaphore.h"

#include "support/thread.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>

#include <filesystem>

namespace weft {
namespace {

/// Calls `step` once: with CL_COMPLETE when the command runs, or with an error if it ends without running.
Work stepOnHost(std::function<void(cl_int)> step) {
  struct State {
    explicit State(std::function<void(cl_int)> step) : step(std::move(step)) {}
    State(const State &) = delete;
    ~State() {
      if (step) step(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    }
    std::function<void(cl_int)> step;
  };
  auto state = std::make_shared<State>(std::move(step));
  auto run = [](void *own) { std::exchange(static_cast<State *>(own)->step, nullptr)(CL_COMPLETE); };
  return {.command = driver::HostCall{run, state.get()}, .state = state};
}

bool isReadable(const Descriptor &counter, int milliseconds) {
  pollfd watched{counter.number(), POLLIN};
  return poll(&watched, 1, milliseconds) == 1;
}

/// Reading an eventfd resets it. Another process may be quicker.
cl_int awaitSignal(const Descriptor &counter) {
  for (eventfd_t count = 0; counter.isOpen(); isReadable(counter, -1))
    if (eventfd_read(counter.number(), &count) == 0) return CL_COMPLETE;
  return CL_INVALID_SEMAPHORE_KHR;
}

} // namespace

Semaphore::Semaphore(Context &context, Device &device, std::vector<cl_properties> properties, Sharing sharing,
                     int imported)
    : ContextObject(kind, context), device_(device), properties_(std::move(properties)), sharing_(sharing) {
  if (sharing == Sharing::None) return;
  std::error_code ignored;
  require(sharing == Sharing::Exportable || std::filesystem::read_symlink(fmt::format("/proc/self/fd/{}", imported),
                                                                          ignored) == "anon_inode:[eventfd]",
          CL_INVALID_PROPERTY, "descriptor {} is not that of an exported semaphore", imported);
  shared_ = Descriptor(sharing == Sharing::Imported ? imported : eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
  require(shared_.isOpen(), CL_OUT_OF_RESOURCES, "no file descriptor is left for a semaphore");
}

bool Semaphore::isSignaled() const {
  std::lock_guard lock(mutex_);
  return sharing_ == Sharing::None ? signal_.has_value() : isReadable(shared_, 0);
}

int Semaphore::exportDescriptor() const {
  const int copy = shared_.isOpen() ? fcntl(shared_.number(), F_DUPFD_CLOEXEC, 0) : -1;
  require(copy >= 0, CL_OUT_OF_RESOURCES, "no file descriptor is left for a semaphore");
  return copy;
}

void Semaphore::signal(cl_int status) noexcept {
  if (sharing_ != Sharing::None) {
    if (status == CL_COMPLETE && shared_.isOpen()) eventfd_write(shared_.number(), 1);
    return;
  }
  std::unique_lock lock(mutex_);
  if (waiters_.empty()) return void(signal_ = status);
  const Ref<Event> waiter = std::move(waiters_.front());
  waiters_.pop_front();
  lock.unlock();
  waiter->setUserStatus(status);
}

void Semaphore::take(const Ref<Event> &waiter) noexcept try {
  if (sharing_ != Sharing::None)
    return startThread("weft-semaphore",
                       [self = Ref<Semaphore>(*this), waiter] { waiter->setUserStatus(awaitSignal(self->shared_)); });
  std::unique_lock lock(mutex_);
  const std::optional<cl_int> status = std::exchange(signal_, std::nullopt);
  if (!status) return waiters_.push_back(waiter);
  lock.unlock();
  waiter->setUserStatus(*status);
} catch (const std::exception &) {
  waiter->setUserStatus(CL_OUT_OF_RESOURCES);
}

Ref<Event> Semaphore::enqueueSignal(Queue &queue, List semaphores, Events waits) {
  auto step = [semaphores = std::move(semaphores)](cl_int status) {
    for (const Ref<Semaphore> &semaphore : semaphores) semaphore->signal(status);
  };
  Ref<Event> event = queue.enqueue(CL_COMMAND_SEMAPHORE_SIGNAL_KHR, stepOnHost(std::move(step)), std::move(waits));
  // Whoever waits may not know this queue.
  queue.flush();
  return event;
}

/// A first command asks for the signals when its turn has come. A second one waits for them, and holds no thread.
Ref<Event> Semaphore::enqueueWait(Queue &queue, List semaphores, Events waits) {
  Events taken;
  while (taken.size() < semaphores.size()) taken.append(makeRef<Event>(queue.context()));
  auto step = [semaphores = std::move(semaphores), taken](cl_int status) {
    for (size_t index = 0; index < semaphores.size(); ++index)
      status == CL_COMPLETE ? semaphores[index]->take(taken[index]) : void(taken[index]->setUserStatus(status));
  };
  taken.append(queue.enqueue(CL_COMMAND_SEMAPHORE_WAIT_KHR, stepOnHost(std::move(step)), std::move(waits)));
  queue.flush();
  return queue.enqueue(CL_COMMAND_SEMAPHORE_WAIT_KHR, {}, std::move(taken));
}

} // namespace weft
