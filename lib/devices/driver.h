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

/// Bytes on a device that does not share the host's memory.
class Memory {
public:
  virtual ~Memory() = default;
  virtual uint64_t address() const = 0;
};

/// Bytes on a device, or of the host if it shares them, seen as an image.
class Image {
public:
  virtual ~Image() = default;
  /// What stands for the image in an `ArgumentBlock`.
  virtual uint64_t argument() const = 0;
};

/// A kernel that is ready to launch. Each driver derives its own; the `Program` owns it.
struct Code {};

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

/// Commands that a device has planned to run many times. It never changes, and several replays of it may be pending.
class Graph {
public:
  virtual ~Graph() = default;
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

/// A root device lives as long as the process. A sub-device outlives all that was made from it, and its parent outlives
/// it; it may be destroyed from inside `Observer::finished`. It can launch the code of its parent's programs.
class Device {
public:
  virtual ~Device() = default;
  virtual const Capabilities &capabilities() const = 0;
  virtual std::unique_ptr<Memory> allocate(size_t size) = 0;
  /// The same, with the address that kernels see. Only for a device with `Capabilities::deviceAddresses`.
  virtual std::unique_ptr<Memory> allocateAddressed(size_t size) { return allocate(size); }
  /// Memory at one address on the host and on this device, and on the others of its driver unless they copy it. Only
  /// for a device with shared virtual memory that does not share the host's.
  virtual std::unique_ptr<Memory> allocateShared(size_t /*size*/) { return nullptr; }
  /// Memory of the host that the devices of this driver copy from and to faster than from other memory. Null if there
  /// is no such kind, or none is left.
  virtual std::unique_ptr<Memory> allocatePinned(size_t /*size*/) { return nullptr; }
  /// This device's copy of another's shared memory. Only for a device with `Capabilities::copiesSharedMemory`.
  virtual std::unique_ptr<Memory> mirrorShared(uint64_t /*address*/, size_t /*size*/) { return nullptr; }
  /// The layout is one that the capabilities allow.
  virtual std::unique_ptr<Image> createImage(uint64_t address, const ImageLayout &layout) = 0;
  /// `stored` is machine code from a program binary, which may be for any target.
  virtual Ref<Program> load(std::shared_ptr<const Module> module, std::span<const StoredCode> stored) = 0;
  virtual std::unique_ptr<Stream> createStream() = 0;

  /// The commands outlive the graph. `previous` is null, or a graph of the same nodes before some launches were
  /// changed, whose resources the new one may share. A null result leaves it to core to submit the commands one by one.
  virtual std::unique_ptr<Graph> plan(std::span<const Node> /*nodes*/, const Graph * /*previous*/) { return nullptr; }

  /// Whether kernels run in checked mode, and so want debug information and `Launch::sharedBlocks`.
  virtual bool checksKernels() const { return false; }
  /// Whether a forked child can use the device. If not, core calls nothing of it there.
  virtual bool survivesFork() const { return false; }

  /// Whether this object has stopped working for good. It may block to find out, and throws CL_DEVICE_NOT_AVAILABLE if
  /// the device cannot be reached for now.
  virtual bool isLost() { return false; }
  /// Only once it is lost: a new object for the same device, which shares nothing with this one. Once the new one
  /// is lost too, it may be destroyed from inside `Observer::finished`. Throws CL_DEVICE_NOT_AVAILABLE.
  virtual std::unique_ptr<Device> reopen() { return nullptr; }

  /// Tells of a device in the same context. It may block, to find out what `reaches` will say.
  virtual void meet(Device & /*other*/) {}
  /// Whether a `Copy` can go to the other device without passing through the host.
  virtual bool reaches(const Device & /*other*/) const { return false; }

  // Only for a device with `Capabilities::maxSubDevices`.
  /// A sub-device for each count of compute units. The counts are positive, and their sum is within the device's.
  virtual Devices divideByCounts(std::span<const uint32_t> /*counts*/) { return {}; }
  /// A sub-device for each NUMA node or each cache of one level. None if there would be fewer than two.
  virtual Devices divideByDomain(cl_device_affinity_domain /*domain*/) { return {}; }
};

/// The devices that WEFT_DEVICES asks for. The log says why any is missing.
Devices discoverDevices();

} // namespace weft::driver
