// Devices, and the order of work on them. Operations return before their work is done. An error that a device finds
// later is thrown once, by the next read or synchronisation that waits for that work.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <vector>

struct _cl_device_id; // NOLINT(clang-diagnostic-reserved-identifier): OpenCL's own name.

namespace weft::tensor {

namespace detail {
struct DeviceState;
struct StreamState;
struct EventState;
struct Recording;
} // namespace detail

class Device {
public:
  /// The default device: at first, number 0.
  Device();
  /// Devices are numbered through all OpenCL platforms, Weft's first.
  explicit Device(size_t index);
  static size_t count();

  size_t index() const;
  std::string name() const;
  _cl_device_id *handle() const;
  /// Whether it works on the host's memory in place, as a local CPU of Weft does.
  bool shares_host_memory() const;
  /// Waits for all of its streams.
  void synchronize() const;
  /// Frees the memory that the allocator keeps for reuse.
  void empty_cache() const;

  bool operator==(const Device &) const = default;
  detail::DeviceState &state() const { return *state_; }

private:
  detail::DeviceState *state_;
};

void set_default_device(Device device);

/// Waits for at most that long, and returns whether what is waited for has happened.
using TimedWait = std::function<bool(std::chrono::milliseconds)>;
/// Calls `wait` until it returns true. If `may_throw`, it may give up by throwing; the device's work goes on.
/// Otherwise `wait` may ignore its limit.
using Waiter = void (*)(const TimedWait &wait, bool may_throw);
/// For a language binding that has a lock to release, or signals to handle, while a thread waits for a device or for
/// another thread. Null is the default, with which the thread blocks.
void set_waiter(Waiter waiter);

class Event;

/// Operations run in order on the current stream of their device.
class Stream {
public:
  /// A new one.
  explicit Stream(Device device = {});
  /// This thread's, which is the device's default stream unless a `StreamGuard` lives.
  static Stream current(Device device = {});

  Device device() const;
  void synchronize() const;
  /// Later work on this stream waits for the event.
  void wait_event(const Event &event) const;
  void wait_stream(const Stream &other) const;

  bool operator==(const Stream &) const = default;
  const std::shared_ptr<detail::StreamState> &state() const { return state_; }

private:
  friend class Graph;
  explicit Stream(std::shared_ptr<detail::StreamState> state) : state_(std::move(state)) {}
  std::shared_ptr<detail::StreamState> state_;
};

class StreamGuard {
public:
  explicit StreamGuard(const Stream &stream);
  StreamGuard(const StreamGuard &) = delete;
  ~StreamGuard();

private:
  Stream previous_;
};

/// A point in a stream. One that has not been recorded counts as reached.
class Event {
public:
  void record(const Stream &stream = Stream::current());
  bool query() const;
  void synchronize() const;

private:
  friend Stream;
  std::shared_ptr<detail::EventState> state_;
};

/// The kernels of a step of fixed shapes, which can be run again on whatever its tensors hold by then. It is a command
/// buffer where the device has those.
class Graph {
public:
  /// Calls `step`, and records its work on the stream without running it. The step cannot read tensors on the host,
  /// or use another stream. What it copies from the host is a constant of the graph. Tensors that it makes get their
  /// values from each replay. Each replay draws new random numbers.
  explicit Graph(const std::function<void()> &step, const Stream &stream = Stream::current());
  /// It takes its place in the current stream, as an operation does.
  void replay() const;

private:
  std::shared_ptr<detail::Recording> recording_;
};

} // namespace weft::tensor
