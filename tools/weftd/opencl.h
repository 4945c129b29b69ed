// The served device, through the public API alone.
#pragma once

#define CL_HPP_TARGET_OPENCL_VERSION 300
#define CL_HPP_MINIMUM_OPENCL_VERSION 110
#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include "support/error.h"
#include "weftd/options.h"

#include <CL/opencl.hpp>

namespace weftd {

using weft::Region;
using weft::require;

/// Of all platforms, in the loader's order.
std::vector<cl::Device> allDevices();
std::string platformName(const cl::Device &device);

/// Keeps what the driver last said to its callback, for `failureOf`.
cl::Context createContext(const cl::Device &device);

void check(cl_int code, const char *action);

Failure failureOf(cl_int code, const char *action);
/// Of the exception that is being handled.
Failure currentFailure();

/// Calls of the clEnqueue family on an in-order queue, which together are one command.
class Steps {
public:
  explicit Steps(cl::CommandQueue queue) : queue_(std::move(queue)) {}

  /// Supplies the first parameter and the last three.
  template <class Function, class... Arguments>
  void add(const char *action, Function *enqueue, Arguments... arguments) {
    cl::Event event;
    check(enqueue(queue_(), arguments..., waits_.size(), waits_.empty() ? nullptr : &waits_[0](), &event()), action);
    waits_.clear();
    if (!first()) first = event;
    last = std::move(event);
  }

  /// Makes the next step wait for a command of any queue.
  void follow(const cl::Event &earlier);

  cl::Event first, last;

private:
  cl::CommandQueue queue_;
  std::vector<cl::Event> waits_;
};

} // namespace weftd
