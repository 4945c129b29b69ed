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

/// Keeps what the driver says to its callback, for `failureOf`.
cl::Context createContext(const cl::Device &device);
/// Call it while no command is under way, so that old words are not given as the cause of a new failure.
void forgetDriverMessages();

void check(cl_int code, const char *action);

/// An error code if the driver does not tell.
cl_int statusOf(const cl::Event &event);

Failure failureOf(cl_int code, const char *action);
/// Of the exception that is being handled.
Failure currentFailure();

/// Calls of the clEnqueue family that run one after another, and together are one command.
class Steps {
public:
  /// Before anything is added.
  void setQueue(const cl::CommandQueue &queue, bool isInOrder) {
    queue_ = queue;
    isInOrder_ = isInOrder;
  }

  /// Supplies the first parameter and the last three.
  template <class Function, class... Arguments>
  void add(const char *action, Function *enqueue, Arguments... arguments) {
    cl::Event event;
    check(enqueue(queue_(), arguments..., waits_.size(), waits_.empty() ? nullptr : &waits_[0](), &event()), action);
    waits_.clear();
    if (!isInOrder_) waits_.push_back(event);
    steps_.push_back({action, std::move(event)});
  }

  /// Adds a step that does nothing.
  void mark();

  /// Makes the next step wait for a command of any queue.
  void follow(const cl::Event &earlier);

  bool isEmpty() const { return steps_.empty(); }
  const cl::Event &first() const { return steps_.front().event; }
  const cl::Event &last() const { return steps_.back().event; }

  /// Starts the steps. After false, the driver may never call back.
  bool flush() const { return clFlush(queue_()) == CL_SUCCESS; }
  void wait();
  /// Of the first step that has not completed. Only after `wait`, or the last step's callback.
  std::optional<Failure> failure() const;

private:
  struct Step {
    const char *action;
    cl::Event event;
  };

  cl::CommandQueue queue_;
  bool isInOrder_ = true;
  cl_int waitResult_ = CL_SUCCESS;
  std::vector<Step> steps_;
  std::vector<cl::Event> waits_;
};

} // namespace weftd
