#pragma once

#include "CL/core/queue.h"
#include "support/descriptor.h"

#include <CL/cl_ext_weft.h>

#include <deque>

namespace weft {

/// A binary semaphore. The host signals and takes it, so it works between any two devices. One that is shared with
/// other processes keeps its state in an eventfd.
class Semaphore final : public ContextObject {
public:
  static constexpr ObjectKind kind = ObjectKind::Semaphore;
  using List = std::vector<Ref<Semaphore>>;

  enum class Sharing { None, Exportable, Imported };

  /// Takes over `imported`, unless it throws because that is not what `exportDescriptor` gives.
  Semaphore(Context &context, Device &device, std::vector<cl_properties> properties, Sharing sharing, int imported);

  Device &device() const { return device_; }
  const std::vector<cl_properties> &properties() const { return properties_; }
  bool isExportable() const { return sharing_ == Sharing::Exportable; }
  bool isSignaled() const;
  /// The caller owns it.
  int exportDescriptor() const;

  /// If the command fails, so does the one that waits for it.
  static Ref<Event> enqueueSignal(Queue &queue, List semaphores, Events waits);
  /// If the command fails, it still uses up one signal, so that later waits get their own.
  static Ref<Event> enqueueWait(Queue &queue, List semaphores, Events waits);

private:
  /// How the command that has given a signal ended.
  struct Signal {
    void end(Event &waiter) const;

    bool hasFailed = false;
    std::optional<Error> fault;
  };

  void signal(const Signal &signal) noexcept;
  /// Ends the user event when it has taken a signal.
  void take(const Ref<Event> &waiter) noexcept;
  Signal awaitShared();
  /// Discards the next signal.
  void forgo() noexcept;

  Device &device_;
  const std::vector<cl_properties> properties_;
  const Sharing sharing_;
  Descriptor shared_;

  mutable std::mutex mutex_;
  std::optional<Signal> signal_;
  uint64_t forgone_ = 0; ///< Signals that are still to be discarded.
  std::deque<Ref<Event>> waiters_;
};

} // namespace weft
