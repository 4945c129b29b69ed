// The library's use of OpenCL: a context for each device, its kernels, memory and launches.
#pragma once

#include "tensor/engine/errors.h"
#include "tensor/engine/faults.h"
#include "tensor/engine/kernel_cache.h"
#include "tensor/engine/lock.h"
#include "tensor/engine/outline.h"
#include "tensor/engine/updates.h"
#include "tensor/engine/waiting.h"
#include "weft/creation.h"

#include <CL/cl.h>

#include <array>
#include <atomic>
#include <bit>
#include <list>
#include <map>

namespace weft::tensor::detail {

void check(cl_int code, const char *action);
bool isWeft(cl_platform_id platform);

#define WEFT_FIND_EXTENSION(platform, name)                                                                            \
  (reinterpret_cast<name##_t *>(clGetExtensionFunctionAddressForPlatform(platform, #name)))

/// Owns a reference to an OpenCL object.
template <class Handle> using Shared = std::shared_ptr<std::remove_pointer_t<Handle>>;

/// Calls a clCreate function, supplying its last parameter.
template <class Handle>
Shared<Handle> create(const char *action, cl_int (*release)(Handle), auto *function, auto... arguments) {
  cl_int code = CL_SUCCESS;
  Handle handle = function(arguments..., &code);
  check(code, action);
  return {handle, release};
}

struct Storage;

/// Device memory. It goes back to its stream's pool with its last owner, if it came from there.
struct Block {
  Shared<cl_mem> buffer;
  size_t bytes = 0;
  std::vector<std::shared_ptr<StreamState>> otherStreams;
  std::byte *host = nullptr;          ///< The application's memory, if the block stands for that.
  bool isCopy = false;                ///< The buffer is only a copy of `host`.
  std::shared_ptr<Block> lender = {}; ///< For a temporary of a graph: the block that its launches keep.
};

struct Kernel {
  Shared<cl_program> program;
  Shared<cl_kernel> handle;
  mutable std::vector<std::string> values = {}; ///< The arguments that it holds. Empty for a buffer.
};

/// A kernel with its arguments and range.
struct Launch {
  using Bytes = std::string;

  void add(std::shared_ptr<Block> block) { arguments.emplace_back(std::move(block)); }
  template <class T> void addValue(T value) {
    arguments.emplace_back(Bytes(reinterpret_cast<const char *>(&value), sizeof value));
  }
  /// Returns the kernel's handle.
  cl_kernel setArguments() const;

  std::shared_ptr<const Kernel> kernel;
  std::vector<std::variant<std::shared_ptr<Block>, Bytes>> arguments;
  std::array<size_t, 3> global{1, 1, 1};
  std::array<size_t, 3> local{}; ///< Zeros leave it to the driver.
  bool isUsers = false;          ///< The kernel is the application's, so it may never end.
};

/// For which operands one instruction makes the dot product of four bytes.
struct ByteDots {
  bool ofSigned = false, ofUnsigned = false, ofMixed = false;
};

struct DeviceState {
  DeviceState(size_t index, cl_platform_id platform, cl_device_id handle);

  // These two build it the first time.
  std::shared_ptr<const Kernel> kernel(const Outline &outline);
  std::shared_ptr<const Kernel> kernel(const Recipe &recipe);
  // A null `entry` is the program's only kernel.
  Kernel build(const std::string &source, const char *entry = nullptr) const;
  Kernel build(Shared<cl_program> program, const char *entry = nullptr) const;
  std::vector<std::shared_ptr<StreamState>> liveStreams() const;
  void emptyPools() const;
  bool offers(std::string_view extension) const;
  Shared<cl_mem> createBuffer(cl_mem_flags flags, size_t bytes, void *host = nullptr) const;
  /// `zeroBytes` that any stream may read, as a convolution does for its padding.
  std::shared_ptr<Block> zeros();
  static constexpr size_t zeroBytes = 4096;

  template <class T> T info(cl_device_info name) const {
    T value{};
    check(clGetDeviceInfo(handle, name, sizeof value, &value, nullptr), "asking about a device");
    return value;
  }
  std::string text(cl_device_info name) const;
  ByteDots findByteDots() const;

  const size_t index;
  const cl_platform_id platform;
  const cl_device_id handle;
  const Shared<cl_context> context;
  const std::string extensions = " " + text(CL_DEVICE_EXTENSIONS) + " ";
  const bool isCpu = info<cl_device_type>(CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU;
  const bool sharesHostMemory = isCpu && info<cl_bool>(CL_DEVICE_HOST_UNIFIED_MEMORY);
  const bool hasBuiltInKernels = offers("cl_exp_defined_builtin_kernels");
  clAssistEventWEFT_t *const assist =
      offers("cl_weft_assist") ? WEFT_FIND_EXTENSION(platform, clAssistEventWEFT) : nullptr;
  const ByteDots fastByteDots = findByteDots();
  const bool dotsBfloats = offers("cl_weft_bfloat16_dot");
  const size_t vectorBytes =
      std::bit_floor(std::clamp(info<cl_uint>(CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT), 4U, 16U)) * sizeof(float);
  /// AVX2 has 16. NEON and AVX-512 have 32.
  const int64_t vectorRegisters = vectorBytes == 32 ? 16 : 32;
  const size_t computeUnits = info<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS);
  const size_t maxGroupSize = info<size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE);
  const size_t bufferAlignment = info<cl_uint>(CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8;
  const size_t memoryBytes = info<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE);

  std::shared_ptr<StreamState> defaultStream;
  std::vector<std::weak_ptr<StreamState>> streams;
  KernelCache<Outline> fusedKernels;
  KernelCache<Recipe> writtenKernels;
  KernelCache<Shape> productKernels; ///< By the type, sizes and strides. One that the device lacks is empty.
  Generator generator;
  std::shared_ptr<Block> zeroBlock;
};

struct StreamState : std::enable_shared_from_this<StreamState> {
  explicit StreamState(DeviceState &device);
  StreamState(const StreamState &) = delete;
  ~StreamState();

  /// Memory that earlier work on this stream may still use, which later work may therefore use at once.
  std::shared_ptr<Block> allocate(size_t bytes);
  void run(Launch launch);
  /// Hands the launch to OpenCL. Unlike `run`, it does not record, flush the updates or count the backlog.
  void enqueue(const Launch &launch);
  /// Precedes a blocking call on the queue; see waiting.h.
  void await();
  /// Waits with no interruption, as is needed while the device may be using the application's memory.
  void finish();
  /// For `awaitEvent`. Null while a user's kernel may be pending, since Ctrl-C must end a wait for an endless one.
  clAssistEventWEFT_t *assistance() const { return upToUsers <= awaited ? device.assist : nullptr; }
  /// Throws while the stream is being recorded.
  cl_command_queue queueFor(const char *action);
  /// An event at the present end of the queue.
  Shared<cl_event> mark();
  /// Back-pressure. Counts commands that were enqueued, and new memory that they may keep alive. If the host is far
  /// ahead of the device, it waits when the engine's lock is released.
  void addBacklog(size_t commands, size_t bytes = 0);

  DeviceState &device;
  const Shared<cl_command_queue> queue;
  std::multimap<size_t, Shared<cl_mem>> pool; ///< By size.
  size_t pooledBytes = 0;
  std::list<Storage *> deferred; ///< Those whose values are still to be computed, oldest first.
  UpdateBatch updates;
  Recording *recording = nullptr; ///< If set, launches go here.
  Faults faults;
  size_t backlog = 0; ///< Since `checkpoint`, in commands.
  /// Counts of launches and waits: all, those known to have ended, and those up to the latest user's kernel.
  std::atomic<uint64_t> enqueued = 0, awaited = 0, upToUsers = 0;
  Shared<cl_event> checkpoint; ///< The end of the previous window of commands.
};

/// Throws if this thread is recording a graph on another stream.
const std::shared_ptr<StreamState> &currentStream(DeviceState &device);
void setCurrentStream(const std::shared_ptr<StreamState> &stream);

} // namespace weft::tensor::detail
