#include "CL/core/semaphore.h"

#include "support/current_error.h"
#include "support/thread.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>

#include <filesystem>

namespace weft {
namespace {

/// A shared semaphore counts good signals in the low half of its eventfd, and failed ones in the high half.
constexpr eventfd_t failedSignal = eventfd_t{1} << 32;

using HostStep = std::function<void(bool hasFailed, const Error *fault)>;

/// Calls `step` once: when the command runs, or when it ends without running.
Work stepOnHost(HostStep step) {
  struct State {
    void call(bool hasFailed, const Error *fault) const {
      if (step) std::exchange(step, nullptr)(hasFailed, fault);
    }
    mutable HostStep step;
  };
  auto state = std::make_shared<State>(State{std::move(step)});
  auto run = [](void *own) { static_cast<State *>(own)->call(false, nullptr); };
  auto failed = [](const void *own, const Error *fault) { static_cast<const State *>(own)->call(true, fault); };
  return {.command = driver::HostCall{run, state.get()}, .state = state, .failed = failed};
}

bool isReadable(const Descriptor &counter, int milliseconds) {
  pollfd watched{counter.number(), POLLIN};
  return poll(&watched, 1, milliseconds) == 1;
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

void Semaphore::Signal::end(Event &waiter) const {
  waiter.setUserStatus(hasFailed ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : CL_COMPLETE,
                       fault ? &*fault : nullptr);
}

void Semaphore::signal(const Signal &signal) noexcept {
  if (sharing_ != Sharing::None) {
    if (shared_.isOpen()) eventfd_write(shared_.number(), signal.hasFailed ? failedSignal : 1);
    return;
  }
  std::unique_lock lock(mutex_);
  if (forgone_) return void(--forgone_);
  if (waiters_.empty()) return void(signal_ = signal);
  const Ref<Event> waiter = std::move(waiters_.front());
  waiters_.pop_front();
  lock.unlock();
  signal.end(*waiter);
}

/// Reading an eventfd resets it. Another process may be quicker.
Semaphore::Signal Semaphore::awaitShared() {
  for (eventfd_t count = 0; shared_.isOpen(); isReadable(shared_, -1)) {
    if (eventfd_read(shared_.number(), &count) != 0) continue;
    const uint64_t failed = count / failedSignal, all = failed + count % failedSignal;
    std::lock_guard lock(mutex_);
    const uint64_t discarded = std::min(all, forgone_);
    forgone_ -= discarded;
    if (failed > discarded) return {true, Error(CL_OUT_OF_RESOURCES, "the signal of a shared semaphore has failed")};
    if (all > discarded) return {};
  }
  return {true, Error(CL_OUT_OF_RESOURCES, "the descriptor of a shared semaphore has been closed")};
}

void Semaphore::take(const Ref<Event> &waiter) noexcept try {
  if (sharing_ != Sharing::None)
    return startThread("weft-semaphore", [self = Ref<Semaphore>(*this), waiter] { self->awaitShared().end(*waiter); });
  std::unique_lock lock(mutex_);
  const std::optional<Signal> signal = std::exchange(signal_, std::nullopt);
  if (!signal) return waiters_.push_back(waiter);
  lock.unlock();
  signal->end(*waiter);
} catch (const std::exception &) {
  Signal{true, currentError()}.end(*waiter);
}

void Semaphore::forgo() noexcept {
  std::lock_guard lock(mutex_);
  signal_ ? signal_.reset() : void(++forgone_);
}

Ref<Event> Semaphore::enqueueSignal(Queue &queue, List semaphores, Events waits) {
  auto step = [semaphores = std::move(semaphores)](bool hasFailed, const Error *fault) {
    const Signal signal{hasFailed, fault ? std::optional(*fault) : std::nullopt};
    for (const Ref<Semaphore> &semaphore : semaphores) semaphore->signal(signal);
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
  auto step = [semaphores = std::move(semaphores), taken](bool hasFailed, const Error *) {
    for (size_t index = 0; index < semaphores.size(); ++index) {
      hasFailed ? semaphores[index]->forgo() : semaphores[index]->take(taken[index]);
      // The second command fails through the first.
      if (hasFailed) taken[index]->setUserStatus(CL_COMPLETE);
    }
  };
  taken.append(queue.enqueue(CL_COMMAND_SEMAPHORE_WAIT_KHR, stepOnHost(std::move(step)), std::move(waits)));
  queue.flush();
  return queue.enqueue(CL_COMMAND_SEMAPHORE_WAIT_KHR, {}, std::move(taken));
}

} // namespace weft
