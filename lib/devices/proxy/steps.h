#pragma once

#include "devices/common/gpu_stream.h"
#include "devices/proxy/vendor.h"

namespace weft::proxy {

/// Calls of the clEnqueue family on one in-order queue, which together are one command.
class Steps final : public driver::Issued {
public:
  Steps(const Vendor &vendor, Handle<cl_command_queue> queue, bool isTimed)
      : vendor_(vendor), queue_(std::move(queue)), isTimed_(isTimed) {}

  /// Supplies the first parameter and the last three.
  void add(const char *action, auto *enqueue, auto... arguments) {
    cl_event event = nullptr;
    vendor_.check(enqueue(queue_.get(), arguments..., waits_.size(), waits_.empty() ? nullptr : waits_.begin(), &event),
                  action);
    waits_.clear();
    steps_.append({action, {event, vendor_.api.clReleaseEvent}});
  }

  /// The last step so far.
  struct End {
    Handle<cl_command_queue> queue;
    Handle<cl_event> event;
  };
  End end() const { return {queue_, steps_[steps_.size() - 1].event}; }
  bool isEmpty() const { return steps_.empty(); }

  /// Makes the next step wait for one of any queue, which must live until then.
  void follow(const End &earlier);
  /// An error code if the driver does not tell.
  cl_int statusOf(const Handle<cl_event> &event) const;

  std::optional<uint64_t> await() override;

private:
  struct Step {
    const char *action;
    Handle<cl_event> event;
  };

  const Vendor &vendor_;
  const Handle<cl_command_queue> queue_;
  const bool isTimed_;
  SmallVector<Step, 2> steps_;
  SmallVector<cl_event, 4> waits_;
};

} // namespace weft::proxy
