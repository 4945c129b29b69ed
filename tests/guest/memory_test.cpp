// The library's use of the host's memory: when there is none, and over a long run.
#include "fresh_process.h"

#include <malloc.h>
#include <sys/mman.h>

#include <atomic>
#include <fstream>
#include <random>
#include <thread>

namespace {

/// The allocations with these numbers fail.
std::atomic<uint64_t> firstFailure = UINT64_MAX, lastFailure = 0, allocations;

void *allocate(size_t size, size_t alignment) {
  uint64_t number = allocations++;
  void *memory = number < firstFailure || number > lastFailure ? memalign(alignment, size) : nullptr;
  return memory ? memory : throw std::bad_alloc();
}

} // namespace

void *operator new(size_t size) { return allocate(size, alignof(std::max_align_t)); }
void *operator new(size_t size, std::align_val_t alignment) { return allocate(size, static_cast<size_t>(alignment)); }
void operator delete(void *memory) noexcept { std::free(memory); }
void operator delete(void *memory, size_t) noexcept { std::free(memory); }
void operator delete(void *memory, std::align_val_t) noexcept { std::free(memory); }

namespace weft::test {
namespace {

/// A whole program's calls, which allocate nothing themselves. Gives the result, or nothing at the first error.
std::optional<int> addOne(const char *source, int value) {
  cl_int code = CL_SUCCESS;
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  if (clGetPlatformIDs(1, &platform, nullptr) || clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr))
    return {};
  cl::Context context(
      clCreateContext(nullptr, 1, &device, [](const char *, const void *, size_t, void *) {}, nullptr, &code));
  if (code) return {};
  cl::CommandQueue queue(clCreateCommandQueueWithProperties(context(), device, nullptr, &code));
  if (code) return {};
  cl::Program program(clCreateProgramWithSource(context(), 1, &source, nullptr, &code));
  if (code || clBuildProgram(program(), 0, nullptr, "", nullptr, nullptr)) return {};
  cl::Kernel kernel(clCreateKernel(program(), "test", &code));
  if (code) return {};
  cl::Buffer buffer(clCreateBuffer(context(), CL_MEM_COPY_HOST_PTR, sizeof value, &value, &code));
  cl::Event done;
  if (code || clSetKernelArg(kernel(), 0, sizeof(cl_mem), static_cast<void *>(&buffer())) ||
      clEnqueueTask(queue(), kernel(), 0, nullptr, &done()) ||
      clSetEventCallback(
          done(), CL_COMPLETE, [](cl_event, cl_int, void *) {}, nullptr) ||
      clEnqueueReadBuffer(queue(), buffer(), CL_TRUE, 0, sizeof value, &value, 1, &done(), nullptr))
    return {};
  return value;
}

TEST(Memory, AnyAllocationMayFailOnceOrFromThenOn) {
  auto *total = static_cast<uint64_t *>(
      mmap(nullptr, sizeof(uint64_t), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  const std::string source = adding(1);
  auto attempt = [&](uint64_t first, uint64_t count) {
    // The loader asks only once.
    cl::Platform::getDefault();
    uint64_t start = allocations;
    lastFailure = start + first + count - 1;
    firstFailure = start + first;
    std::optional<int> result = addOne(source.c_str(), 5);
    firstFailure = UINT64_MAX;
    *total = allocations - start;
    EXPECT_EQ(result.value_or(6), 6);
    EXPECT_EQ(addOne(source.c_str(), 7), 8);
  };
  for (const char *megabytes : {"1024", "0"}) {
    auto run = [&](uint64_t first, uint64_t count) {
      SCOPED_TRACE(testing::Message() << count << " from " << first << " with a cache of " << megabytes);
      inChild([&] {
        setenv("WEFT_CACHE_MB", megabytes, 1);
        attempt(first, count);
      });
    };
    // The first run fills the cache.
    for (int round = 0; round < 2; ++round) run(0, 0);
    ASSERT_GT(*total, 100);
    // Without a cache each run takes four compilations, so those are sampled.
    for (uint64_t first = 0, end = *total; first < end && !HasFailure(); first += *megabytes == '0' ? 13 : 1) {
      run(first, 1);
      run(first, UINT32_MAX);
    }
  }
}

/// One thread's random commands, and what they must leave in its buffers.
class Workload {
public:
  Workload(const Device &device, const cl::Program &program, unsigned seed)
      : context_(device.context),
        queue_(context_, device.device, seed % 2 ? CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : CL_QUEUE_PROFILING_ENABLE),
        kernel_(program, "test"), random_(seed) {
    for (cl::Buffer &buffer : buffers_) buffer = cl::Buffer(context_, CL_MEM_COPY_HOST_PTR, bytes, models_[0].data());
  }

  void run(int commands) {
    for (int index = 0; index < commands; ++index) {
      cl::Event done;
      enqueue(random_() % 4, done);
      last_ = {done};
    }
    queue_.finish();
    awaitCallbacks(0);
  }

private:
  using Values = std::array<uint32_t, 256>;
  static constexpr size_t bytes = sizeof(Values);

  /// An event lives until its callback has run. Without a bound, their number would depend on the system's scheduler.
  void awaitCallbacks(int mayRemain) {
    queue_.flush();
    while (callbacksDue_ > mayRemain) std::this_thread::yield();
  }

  static void onComplete(cl_event, cl_int status, void *workload) {
    EXPECT_EQ(status, CL_COMPLETE);
    --static_cast<Workload *>(workload)->callbacksDue_;
  }

  void enqueue(size_t index, cl::Event &done) {
    cl::Buffer &buffer = buffers_[index];
    Values &model = models_[index];
    const uint32_t number = random_();
    switch (number % 16) {
    case 0: model.fill(number); return void(queue_.enqueueFillBuffer(buffer, number, 0, bytes, &last_, &done));
    case 1: buffer = cl::Buffer(context_, 0, bytes); [[fallthrough]];
    case 2:
      std::iota(model.begin(), model.end(), number);
      return void(queue_.enqueueWriteBuffer(buffer, CL_TRUE, 0, bytes, model.data(), &last_, &done));
    case 3:
    case 4:
      model = models_[index ^ 1];
      return void(queue_.enqueueCopyBuffer(buffers_[index ^ 1], buffer, 0, 0, bytes, &last_, &done));
    case 5:
      queue_.enqueueMarkerWithWaitList(&last_, &done);
      ++callbacksDue_;
      done.setCallback(CL_COMPLETE, onComplete, this);
      return awaitCallbacks(64);
    case 6: {
      auto *mapped = static_cast<Values *>(queue_.enqueueMapBuffer(buffer, CL_TRUE, CL_MAP_READ, 0, bytes, &last_));
      EXPECT_EQ(*mapped, model);
      return void(queue_.enqueueUnmapMemObject(buffer, mapped, nullptr, &done));
    }
    case 7: {
      Values read{};
      queue_.enqueueReadBuffer(buffer, CL_TRUE, 0, bytes, read.data(), &last_, &done);
      EXPECT_EQ(read, model);
      return;
    }
    default:
      for (uint32_t &value : model) value = value * 3 + number;
      kernel_.setArg(0, buffer);
      kernel_.setArg(1, number);
      queue_.enqueueNDRangeKernel(kernel_, cl::NullRange, model.size(), cl::NullRange, &last_, &done);
    }
  }

  cl::Context context_;
  cl::CommandQueue queue_;
  cl::Kernel kernel_;
  std::mt19937 random_;
  std::array<cl::Buffer, 4> buffers_;
  std::array<Values, 4> models_{};
  std::vector<cl::Event> last_;
  std::atomic<int> callbacksDue_ = 0;
};

int64_t residentKibibytes() {
  int64_t all = 0, resident = 0;
  std::ifstream("/proc/self/statm") >> all >> resident;
  return resident * 4;
}

TEST(Memory, StaysFlatOverAMillionMixedCommandsFromEightThreads) {
  inChild([] {
    Device device;
    cl::Program program =
        device.build("kernel void test(global uint *x, uint n) { x[get_global_id(0)] = x[get_global_id(0)] * 3 + n; }");
    auto run = [&](unsigned firstSeed, int commands) {
      std::array<std::jthread, 8> threads;
      for (unsigned seed = firstSeed; std::jthread &thread : threads)
        thread = std::jthread([&, seed = seed++] { Workload(device, program, seed).run(commands / 8); });
    };
    run(0, 200'000);
    int64_t before = residentKibibytes();
    run(8, 1'000'000);
    std::cout << "Resident memory went from " << before << " to " << residentKibibytes() << " KiB\n";
    // Two bytes for each command.
    EXPECT_LT(residentKibibytes() - before, 2048);
  });
}

} // namespace
} // namespace weft::test
