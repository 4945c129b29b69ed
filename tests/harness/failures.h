// What a queue does after a device has failed a command. Each driver's tests supply a way to make one fail.
#pragma once

#include "harness/device.h"

namespace weft::test {

/// Enqueues a command that the device fails, and gives its event. The device must work again once the command has
/// ended, and `mend` has been called.
struct Sabotage {
  std::function<cl::Event(const cl::CommandQueue &)> enqueue;
  std::function<void()> mend = [] {};
};

/// Tries each call that must report the failure, on queues of both orders. `prepare` gets a new context, whose callback
/// must hear `cause`.
void expectFailuresToBeReported(const cl::Device &device, const std::string &cause,
                                const std::function<Sabotage(const Device &)> &prepare);

} // namespace weft::test
