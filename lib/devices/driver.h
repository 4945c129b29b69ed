// What core asks of a device. Any thread may call any method, and failures are thrown as `Error`.
#pragma once

#include "binary/program_binary.h"
#include "devices/capabilities.h"
#include "devices/command.h"
#include "support/error.h"
#include "support/ref.h"

#include <memory>
#include <optional>
#include <span>

namespace weft::driver {

/// Bytes on a device, or of the host if it shares them, seen as an image.
class Image {
public:
  virtual ~Image() = default;
  /// What stands for the image in an `ArgumentBlock`.
  virtual uint64_t argument() const = 0;
};

/// A kernel that is ready to launch. Each driver derives its own; the `Program` owns it.
struct Code {};

/// See `Launch::mayBuild`.
struct NeedsBuild : std::exception {};

/// An executable module on one device.
class Program : public RefCounted {
public:
  /// Makes code for `Module::kernels[kernel]` that suits the launch's range and arguments, and may settle its local
  /// size.
  virtual const Code &prepare(size_t kernel, Launch &launch) = 0;

  virtual KernelShape shape(size_t kernel) const = 0;

  /// The largest group that the kernel's code suits. Unlike `shape`, it may build the kernel to find out.
  virtual size_t maxGroupSize(size_t /*kernel*/) { return SIZE_MAX; }

  /// The machine code made so far, for a program binary.
  virtual std::vector<StoredCode> storedCode() const = 0;

  /// What the compiler said while it made that code.
  virtual std::string log() const = 0;
};

/// Of a command that did not run. Made ahead of need, so that passing a failure on cannot itself fail.
inline const Error &failedWait =
    *new Error(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "a command or an event that it waits for failed");

struct Completion {
  std::optional<Error> error;
  uint64_t startTime = 0; ///< On the clock of `hostTime`.
  uint64_t endTime = 0;
};

/// Hears of a command's progress: on any thread, under no lock of the driver, and never from inside `Stream::submit`.
class Observer {
public:
  /// Whether the times of the `Completion` are wanted. The driver may ask this at any time.
  virtual bool isTimed() const = 0;
  /// If not, the end of the command may be noticed only with that of a later one on its stream.
  virtual bool isAwaited() const { return true; }
  virtual void started() noexcept = 0;
  /// Something went wrong that does not fail the command.
  virtual void warn(const char * /*message*/) noexcept {}
  /// The driver's last use of the command and the observer. The call may destroy the stream and the program.
  virtual void finished(const Completion &completion) noexcept = 0;

protected:
  ~Observer() = default;
};

/// Stands for a submitted command.
class Fence : public RefCounted {
public:
  /// Lends the calling thread, which is about to block until the command ends. Returns when the command has ended or
  /// the driver has no more use for the thread; the command then makes progress without a flush.
  virtual void assist() = 0;
  /// The same for about that long at most, on a device that has `cl_weft_assist`.
  virtual void assistFor(uint64_t /*nanoseconds*/) {}
};

class Stream {
public:
  virtual ~Stream() = default;

  /// Runs the command after those of `waits`, which come from any stream of this device; nothing else orders commands.
  /// If one of those fails, this one fails without running. The command and all that it names stay alive until the
  /// observer hears that it has finished.
  virtual Ref<Fence> submit(const Command &command, std::span<Fence *const> waits, Observer &observer) = 0;

  /// Starts what the driver has held back in the hope of a batch.
  virtual void flush() noexcept = 0;
};

using Devices = std::vector<std::unique_ptr<Device>>;

/// What every device can do. abilities.h has what only some can.
///
/// A root device lives as long as the process. A sub-device outlives all that was made from it, and its parent outlives
/// it; it may be destroyed from inside `Observer::finished`. It can launch the code of its parent's programs.
class Device {
public:
  virtual ~Device() = default;
  virtual const Capabilities &capabilities() const = 0;
  virtual std::unique_ptr<Memory> allocate(size_t size) = 0;
  /// Only the start of the region matters. The layout is one that the capabilities allow.
  virtual std::unique_ptr<Image> createImage(const Endpoint &pixels, const ImageLayout &layout) = 0;
  /// `stored` is machine code from a program binary, which may be for any target.
  virtual Ref<Program> load(std::shared_ptr<const Module> module, std::span<const StoredCode> stored) = 0;
  virtual std::unique_ptr<Stream> createStream() = 0;
};

/// The devices that WEFT_DEVICES asks for. The log says why any is missing.
Devices discoverDevices();

} // namespace weft::driver
