#include "tensor/engine/runtime.h"

#include "tensor/engine/kernel_types.h"
#include "tensor/engine/recording.h"

#include <CL/cl_ext.h>

namespace weft::tensor::detail {
namespace {

/// The host runs at most two such windows ahead of the device. One is enough work to hide the cost of a wait, and its
/// commands take well under a megabyte.
constexpr size_t windowCommands = 256;

/// So a window also ends after 32 MiB of new buffers, such as the batches that a loop copies from the host.
constexpr size_t bytesPerCommand = (size_t{32} << 20) / windowCommands;

/// Sizes step by an eighth, so that a block suits tensors of nearly its size.
size_t sizeClass(size_t bytes) {
  size_t step = std::max<size_t>(std::bit_floor(bytes) / 8, 512);
  return (std::max<size_t>(bytes, 1) + step - 1) / step * step;
}

void recycle(Block &block, StreamState &stream) {
  EngineLock lock(engineMutex());
  for (const std::shared_ptr<StreamState> &other : block.otherStreams) {
    Shared<cl_event> event = other->mark();
    cl_event handle = event.get();
    check(clEnqueueBarrierWithWaitList(stream.queue.get(), 1, &handle, nullptr), "waiting for a stream");
    ++stream.enqueued;
  }
  // The largest go first when the pool has a quarter of the device.
  for (; !stream.pool.empty() && stream.pooledBytes + block.bytes > stream.device.memoryBytes / 4;
       stream.pool.erase(--stream.pool.end()))
    stream.pooledBytes -= stream.pool.rbegin()->first;
  stream.pool.emplace(block.bytes, std::move(block.buffer));
  stream.pooledBytes += block.bytes;
}

Shared<cl_event> enqueueMarker(cl_command_queue queue) {
  cl_event event = nullptr;
  check(clEnqueueMarkerWithWaitList(queue, 0, nullptr, &event), "recording an event");
  return {event, clReleaseEvent};
}

/// Follows a marker. A thread that is going to assist does not flush, since that would wake a worker to take its core.
clAssistEventWEFT_t *assistOrFlush(const StreamState &stream) {
  clAssistEventWEFT_t *assist = stream.assistance();
  if (!assist) check(clFlush(stream.queue.get()), "recording an event");
  return assist;
}

std::vector<std::shared_ptr<StreamState>> &chosenStreams() {
  thread_local std::vector<std::shared_ptr<StreamState>> byDevice(Device::count());
  return byDevice;
}

} // namespace

void check(cl_int code, const char *action) {
  bool lacksMemory =
      code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_RESOURCES || code == CL_OUT_OF_HOST_MEMORY;
  require<DeviceError>(code == CL_SUCCESS, "{} failed with OpenCL error {}{}", action, code,
                       lacksMemory ? " (out of memory or other resources)" : "");
}

bool isWeft(cl_platform_id platform) {
  std::array<char, 256> name{};
  clGetPlatformInfo(platform, CL_PLATFORM_NAME, name.size() - 1, name.data(), nullptr);
  return std::string_view(name.data()) == "Weft";
}

cl_kernel Launch::setArguments() const {
  cl_kernel handle = kernel->handle.get();
  kernel->values.resize(arguments.size());
  for (cl_uint index = 0; index < arguments.size(); ++index) {
    const auto *bytes = std::get_if<Bytes>(&arguments[index]);
    // Most are sizes and strides, which seldom change.
    if (bytes && !bytes->empty() && *bytes == kernel->values[index]) continue;
    kernel->values[index].clear();
    cl_mem buffer = bytes ? nullptr : std::get<0>(arguments[index])->buffer.get();
    check(bytes ? clSetKernelArg(handle, index, bytes->size(), bytes->data())
                : clSetKernelArg(handle, index, sizeof(cl_mem), static_cast<const void *>(&buffer)),
          "setting a kernel's argument");
    if (bytes) kernel->values[index] = *bytes;
  }
  return handle;
}

DeviceState::DeviceState(size_t index, cl_platform_id platform, cl_device_id handle)
    : index(index), platform(platform), handle(handle),
      context(create("opening a device", clReleaseContext, clCreateContext, nullptr, 1, &handle, nullptr, nullptr)),
      defaultStream(std::make_shared<StreamState>(*this)), streams{defaultStream} {}

std::string DeviceState::text(cl_device_info name) const {
  size_t size = 0;
  check(clGetDeviceInfo(handle, name, 0, nullptr, &size), "asking about a device");
  std::string value(size, '\0');
  check(clGetDeviceInfo(handle, name, size, value.data(), nullptr), "asking about a device");
  return value.substr(0, value.find('\0'));
}

/// Only Weft is known to use those instructions for the lanes of a kernel's own vectors.
ByteDots DeviceState::findByteDots() const {
  if (!isWeft(platform) || !offers("cl_khr_integer_dot_product")) return {};
  const auto fast = info<cl_device_integer_dot_product_acceleration_properties_khr>(
      CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED_KHR);
  return {fast.signed_accelerated != 0, fast.unsigned_accelerated != 0, fast.mixed_signedness_accelerated != 0};
}

std::vector<std::shared_ptr<StreamState>> DeviceState::liveStreams() const {
  EngineLock lock(engineMutex());
  std::vector<std::shared_ptr<StreamState>> live;
  for (const std::weak_ptr<StreamState> &stream : streams)
    if (std::shared_ptr alive = stream.lock()) live.push_back(alive);
  return live;
}

void DeviceState::emptyPools() const {
  EngineLock lock(engineMutex());
  for (const std::shared_ptr<StreamState> &stream : liveStreams()) {
    stream->updates.flush(*stream);
    stream->pool.clear();
    stream->pooledBytes = 0;
  }
}

bool DeviceState::offers(std::string_view extension) const {
  return extensions.find(fmt::format(" {} ", extension)) != std::string::npos;
}

Shared<cl_mem> DeviceState::createBuffer(cl_mem_flags flags, size_t bytes, void *host) const {
  auto limit = info<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  require(bytes <= limit, "a tensor of {} bytes is over the {} that device {} allows", bytes, limit, index);
  if (cl_mem buffer = clCreateBuffer(context.get(), flags, bytes, host, nullptr)) return {buffer, clReleaseMemObject};
  emptyPools();
  return create("allocating memory", clReleaseMemObject, clCreateBuffer, context.get(), flags, bytes, host);
}

std::shared_ptr<Block> DeviceState::zeros() {
  EngineLock lock(engineMutex());
  if (!zeroBlock) {
    std::array<std::byte, zeroBytes> values{};
    zeroBlock = std::make_shared<Block>(createBuffer(CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, zeroBytes, values.data()),
                                        zeroBytes);
  }
  return zeroBlock;
}

std::shared_ptr<const Kernel> DeviceState::kernel(const Outline &outline) {
  return fusedKernels.find(outline, [&] { return build(sourceOf(outline, *this)); });
}

std::shared_ptr<const Kernel> DeviceState::kernel(const Recipe &recipe) {
  return writtenKernels.find(recipe, [&] {
    return build((recipe.dtype ? TypeSet{*recipe.dtype}.prelude(*this) : "") + sourceOf(recipe, *this), recipe.entry);
  });
}

Kernel DeviceState::build(const std::string &source, const char *entry) const {
  const char *text = source.c_str();
  return build(
      create("making a program", clReleaseProgram, clCreateProgramWithSource, context.get(), 1, &text, nullptr), entry);
}

Kernel DeviceState::build(Shared<cl_program> program, const char *entry) const {
  // By default, a GPU's quotients and roots may be off by a few ULP.
  const bool asksForRounding =
      !isCpu && info<cl_device_fp_config>(CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
  // Some platforms print a line for a kernel with warnings.
  const char *options = asksForRounding ? "-w -cl-fp32-correctly-rounded-divide-sqrt" : "-w";
  if (clBuildProgram(program.get(), 0, nullptr, options, nullptr, nullptr) != CL_SUCCESS) {
    size_t size = 0;
    clGetProgramBuildInfo(program.get(), handle, CL_PROGRAM_BUILD_LOG, 0, nullptr, &size);
    std::string log(size, '\0');
    clGetProgramBuildInfo(program.get(), handle, CL_PROGRAM_BUILD_LOG, size, log.data(), nullptr);
    fail<DeviceError>("device {} cannot build a kernel: {}", index, log.c_str());
  }
  if (entry) return {program, create("making a kernel", clReleaseKernel, clCreateKernel, program.get(), entry)};
  cl_kernel only = nullptr;
  check(clCreateKernelsInProgram(program.get(), 1, &only, nullptr), "making a kernel");
  return {std::move(program), {only, clReleaseKernel}};
}

StreamState::StreamState(DeviceState &device)
    : device(device), queue(create("making a stream", clReleaseCommandQueue, clCreateCommandQueue, device.context.get(),
                                   device.handle, 0)) {}

StreamState::~StreamState() {
  try {
    EngineLock lock(engineMutex());
    updates.flush(*this);
  } catch (const std::exception &) {
    return; // Nothing can wait for this stream any more, and so learn of its errors.
  }
}

std::shared_ptr<Block> StreamState::allocate(size_t bytes) {
  size_t size = sizeClass(bytes);
  if (size > device.memoryBytes / 4) size = bytes;
  Shared<cl_mem> buffer;
  if (auto [first, last] = pool.equal_range(size); first != last) {
    // The latest is the likeliest to be in a cache.
    buffer = std::move(pool.extract(--last).mapped());
    pooledBytes -= size;
  } else {
    buffer = device.createBuffer(CL_MEM_READ_WRITE, size);
    addBacklog(0, size);
  }
  return {new Block{std::move(buffer), size}, [stream = shared_from_this()](Block *block) {
            std::unique_ptr<Block> owner(block);
            try {
              if (block->bytes <= stream->device.memoryBytes / 4) recycle(*block, *stream);
            } catch (const std::exception &) {
              return; // OpenCL frees it once it is out of use.
            }
          }};
}

void StreamState::run(Launch launch) {
  if (recording) return recording->add(std::move(launch));
  updates.flush(*this);
  enqueue(launch);
  addBacklog(1);
}

void StreamState::enqueue(const Launch &launch) {
  if (launch.isUsers) upToUsers = enqueued + 1;
  cl_kernel kernel = launch.setArguments();
  check(clEnqueueNDRangeKernel(queue.get(), kernel, 3, nullptr, launch.global.data(),
                               launch.local[0] ? launch.local.data() : nullptr, 0, nullptr, nullptr),
        "launching a kernel");
}

void StreamState::await() {
  const uint64_t count = enqueued;
  if (count == awaited || !hasWaiter()) return;
  const Shared<cl_event> marker = enqueueMarker(queue.get());
  awaitEvent(marker.get(), assistOrFlush(*this));
  awaited = count;
}

void StreamState::finish() {
  const uint64_t count = enqueued;
  cl_int code = CL_SUCCESS;
  const TimedWait blocks = [&](std::chrono::milliseconds) {
    code = clFinish(queue.get());
    return true;
  };
  if (count == awaited || !awaitCondition(blocks, Interruption::Forbidden)) blocks({});
  check(code, "work on a stream");
  awaited = count;
}

cl_command_queue StreamState::queueFor(const char *action) {
  require(!recording, "{} cannot be part of a graph", action);
  updates.flush(*this);
  return queue.get();
}

Shared<cl_event> StreamState::mark() {
  updates.flush(*this);
  Shared<cl_event> marker = enqueueMarker(queue.get());
  check(clFlush(queue.get()), "recording an event");
  return marker;
}

void StreamState::addBacklog(size_t commands, size_t bytes) {
  if (recording) return;
  enqueued += commands;
  backlog += commands + bytes / bytesPerCommand;
  // Only a launch ends a window, so that an allocation never waits.
  if (commands == 0 || backlog < windowCommands) return;
  backlog = 0;
  const Shared<cl_event> previous = std::exchange(checkpoint, enqueueMarker(queue.get()));
  clAssistEventWEFT_t *assist = assistOrFlush(*this);
  if (previous)
    EngineLock::afterUnlock([previous, assist] {
      cl_event handle = previous.get();
      awaitEvent(handle, assist);
      check(clWaitForEvents(1, &handle), "work on a stream");
    });
}

const std::shared_ptr<StreamState> &currentStream(DeviceState &device) {
  const std::shared_ptr<StreamState> &chosen = chosenStreams()[device.index];
  const std::shared_ptr<StreamState> &stream = chosen ? chosen : device.defaultStream;
  require(!currentRecording() || stream->recording, "work on another stream or device cannot be part of a graph");
  return stream;
}

void setCurrentStream(const std::shared_ptr<StreamState> &stream) { chosenStreams()[stream->device.index] = stream; }

} // namespace weft::tensor::detail
