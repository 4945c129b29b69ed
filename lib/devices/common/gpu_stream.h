// A stream on an in-order queue of a vendor's driver.
//
// A command for the device alone is issued at once, on the thread that submits it, if those before it have been. One
// thread at a time then takes the commands in order: it carries out those that need the host, waits for the others,
// and reports them all. That is a thread of the application that waits for one of them, or else the stream's own.
// No callback of the vendor's driver is used, since a report may lead to more calls into it.
#pragma once

#include "devices/driver.h"

#include <condition_variable>

namespace weft::driver {

/// How long a thread polls a GPU before it sleeps. Waking takes about 60 µs, so a longer wait loses about 1% at most.
inline constexpr uint64_t gpuPollingNanoseconds = 5'000'000;

/// A command that a GPU has been given.
class Issued {
public:
  virtual ~Issued() = default;
  /// Blocks until it has ended. Returns the nanoseconds that it took, if it is timed.
  virtual std::optional<uint64_t> await() = 0;
};

/// What is wanted of a command's end. With `Later`, it may be noticed only with that of a later command.
enum class Report { Later, Promptly, Timed };

/// One call at a time is made, but for `needsHost` and `flush`, and for `drain` beside `issue`.
class GpuQueue {
public:
  using Waits = std::span<const std::shared_ptr<Issued>>;

  virtual ~GpuQueue() = default;
  /// Whether the host has a part in the command beyond issuing it.
  virtual bool needsHost(const Command &command) const = 0;
  /// `waits` come from any queue of the GPU, and live until the command has ended.
  virtual std::unique_ptr<Issued> issue(const Command &command, Waits waits, Report report) = 0;
  /// For a driver that holds commands back until they are awaited.
  virtual void flush() noexcept {}
  /// Blocks until all that was issued has ended. Fails after a fault.
  virtual void drain() = 0;
  /// The queue has been drained. Returns when the command has ended, with null or a literal for `Observer::warn`.
  virtual const char *runWithHost(const Command &command) = 0;

  /// Returns when the command has ended.
  void run(const Command &command) { issue(command, {}, Report::Promptly)->await(); }
};

/// What the streams of one GPU share. It is never destroyed.
struct Schedule {
  std::mutex mutex; ///< Guards the lists of commands, and the state of each.
  std::condition_variable commandFinished;
};

std::unique_ptr<Stream> createGpuStream(std::unique_ptr<GpuQueue> queue, Schedule &schedule);

} // namespace weft::driver
