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

  /// If the command fails, so does the one in this process that waits for it.
  static Ref<Event> enqueueSignal(Queue &queue, List semaphores, Events waits);
  static Ref<Event> enqueueWait(Queue &queue, List semaphores, Events waits);

private:
  void signal(cl_int status) noexcept;
  /// Ends the user event when it has taken a signal.
  void take(const Ref<Event> &waiter) noexcept;

  Device &device_;
  const std::vector<cl_properties> properties_;
  const Sharing sharing_;
  Descriptor shared_;

  mutable std::mutex mutex_;
  std::optional<cl_int> signal_; ///< The status of the command that has given it.
  std::deque<Ref<Event>> waiters_;
};

} // namespace weft
