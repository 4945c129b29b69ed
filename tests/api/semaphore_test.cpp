// Semaphores, and memory that is shared with another process.
#include "api/contract.h"

#include <CL/cl_ext_weft.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <bit>

namespace weft::test {
namespace {

#define EXTENSION(name)                                                                                                \
  reinterpret_cast<decltype(&(name))>(clGetExtensionFunctionAddressForPlatform(cl::Platform::getDefault()(), #name))

class BinarySemaphore {
public:
  BinarySemaphore(const cl::Context &context, const cl::Device &device, std::vector<cl_properties> properties = {}) {
    properties.insert(properties.end(),
                      {CL_SEMAPHORE_TYPE_KHR, CL_SEMAPHORE_TYPE_BINARY_KHR, CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR,
                       std::bit_cast<cl_properties>(device()), 0, 0});
    cl_int status = CL_SUCCESS;
    handle = EXTENSION(clCreateSemaphoreWithPropertiesKHR)(context(), properties.data(), &status);
    if (status) throw cl::Error(status);
  }
  BinarySemaphore(const BinarySemaphore &) = delete;
  ~BinarySemaphore() { release_(handle); }

  cl::Event signal(const cl::CommandQueue &queue, const cl::Event &after = {}) const {
    return enqueue(EXTENSION(clEnqueueSignalSemaphoresKHR), queue, after);
  }
  cl::Event wait(const cl::CommandQueue &queue) const {
    return enqueue(EXTENSION(clEnqueueWaitSemaphoresKHR), queue, {});
  }

  cl_ulong payload() const {
    cl_ulong value = 2;
    EXTENSION(clGetSemaphoreInfoKHR)(handle, CL_SEMAPHORE_PAYLOAD_KHR, sizeof value, &value, nullptr);
    return value;
  }

  cl_semaphore_khr handle;

private:
  cl::Event enqueue(decltype(&clEnqueueWaitSemaphoresKHR) call, const cl::CommandQueue &queue,
                    const cl::Event &after) const {
    cl::Event event;
    if (cl_int status = call(queue(), 1, &handle, nullptr, after() ? 1 : 0, after() ? &after() : nullptr, &event()))
      throw cl::Error(status);
    return event;
  }

  const decltype(&clReleaseSemaphoreKHR) release_ = EXTENSION(clReleaseSemaphoreKHR);
};

cl::Buffer importBuffer(const cl::Context &context, int descriptor, size_t size) {
  const std::array<cl_mem_properties, 3> properties{CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR, cl_ulong(descriptor), 0};
  cl_int status = CL_SUCCESS;
  cl::Buffer buffer(clCreateBufferWithProperties(context(), properties.data(), 0, size, nullptr, &status));
  if (status) throw cl::Error(status);
  return buffer;
}

TEST_P(Contract, ASemaphoreOrdersTwoQueuesWhicheverComesFirst) {
  const BinarySemaphore semaphore(context, device);
  cl::CommandQueue other(context, device);
  const cl::Buffer from = buffer({0}), to = buffer({0});
  semaphore.signal(other).wait();
  EXPECT_EQ(semaphore.payload(), 1);
  semaphore.wait(queue).wait();
  EXPECT_EQ(semaphore.payload(), 0);
  for (int round = 1; round < 20; ++round) {
    const cl::Event waited = semaphore.wait(queue);
    queue.enqueueCopyBuffer(from, to, 0, 0, sizeof(int));
    other.enqueueFillBuffer(from, round, 0, sizeof(int));
    EXPECT_GT(statusOf(waited), CL_COMPLETE);
    semaphore.signal(other);
    ASSERT_EQ(read(to), Ints{round});
  }
}

/// The properties of a plain semaphore, and of a shared one if the device has those.
std::vector<std::vector<cl_properties>> semaphoreKinds(bool canShare) {
  if (!canShare) return {{}};
  return {{}, {CL_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR, CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR, 0}};
}

TEST_P(Contract, ASignalThatFailsDoesNotLeaveItsWaiterHanging) {
  for (const auto &kind : semaphoreKinds(offers("cl_khr_external_semaphore"))) {
    const BinarySemaphore semaphore(context, device, kind);
    cl::CommandQueue waiting(context, device);
    cl::UserEvent gate(context);
    semaphore.signal(queue, gate);
    const cl::Event waited = semaphore.wait(waiting);
    gate.setStatus(-1);
    EXPECT_CODE(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, waited.wait());
  }
}

TEST_P(Contract, AWaitThatFailsLeavesNoSignalForTheNextOne) {
  for (const auto &kind : semaphoreKinds(offers("cl_khr_external_semaphore"))) {
    const BinarySemaphore semaphore(context, device, kind);
    cl::UserEvent gate(context);
    semaphore.signal(queue, gate);
    const cl::Event cancelled = semaphore.wait(queue);
    gate.setStatus(-1);
    EXPECT_CODE(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, cancelled.wait());
    const cl::CommandQueue other(context, device);
    for (int round = 0; round < 3; ++round) {
      const cl::Event waited = semaphore.wait(other);
      queue.finish();
      EXPECT_GT(statusOf(waited), CL_COMPLETE);
      semaphore.signal(queue);
      waited.wait();
    }
  }
}

TEST_P(Contract, AFaultReachesTheQueueThatWaitsForTheSemaphore) {
  if (!device.getInfo<CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES>()) GTEST_SKIP();
  const cl::DeviceCommandQueue children = cl::DeviceCommandQueue::makeDefault(context, device, 4096);
  const cl::Kernel failing = kernel(R"(kernel void test() {
    clk_event_t never = create_user_event();
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1), 1, &never, NULL, ^{});
  })",
                                    "-cl-std=CL3.0");
  for (const auto &kind : semaphoreKinds(offers("cl_khr_external_semaphore"))) {
    const BinarySemaphore semaphore(context, device, kind);
    const cl::CommandQueue signalling(context, device), waiting(context, device);
    signalling.enqueueNDRangeKernel(failing, cl::NullRange, 1);
    semaphore.signal(signalling);
    semaphore.wait(waiting);
    EXPECT_CODE(CL_OUT_OF_RESOURCES, waiting.finish());
  }
}

TEST_P(Contract, TwoProcessesShareABufferAndASemaphore) {
  if (!offers("cl_khr_external_memory_opaque_fd")) GTEST_SKIP();
  const int file = memfd_create("shared", 0);
  ASSERT_EQ(ftruncate(file, 4 * sizeof(int)), 0);
  const BinarySemaphore written(context, device,
                                {CL_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR, CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR, 0});
  int exported = -1;
  ASSERT_EQ(EXTENSION(clGetSemaphoreHandleForTypeKHR)(written.handle, device(), CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR,
                                                      sizeof exported, &exported, nullptr),
            CL_SUCCESS);
  const pid_t child = fork();
  if (child == 0)
    _exit(codeOf([&] {
      const cl::Context own(device);
      const cl::CommandQueue writer(own, device);
      writer.enqueueFillBuffer(importBuffer(own, file, 4 * sizeof(int)), 7, 0, 4 * sizeof(int));
      BinarySemaphore(own, device, {CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR, cl_ulong(exported)}).signal(writer).wait();
    }));
  close(exported);
  const cl::Buffer shared = importBuffer(context, file, 4 * sizeof(int));
  EXPECT_EQ(fcntl(file, F_GETFD), -1) << "the import takes the descriptor";
  written.wait(queue);
  EXPECT_EQ(EXTENSION(clEnqueueAcquireExternalMemObjectsKHR)(queue(), 1, &shared(), 0, nullptr, nullptr), CL_SUCCESS);
  const cl::Buffer copy = buffer(Ints(4));
  queue.enqueueCopyBuffer(shared, copy, 0, 0, 4 * sizeof(int));
  int status = -1;
  waitpid(child, &status, 0);
  ASSERT_EQ(status, 0);
  EXPECT_EQ(read(copy), Ints(4, 7));
}

TEST_P(Contract, ABadDescriptorIsRefusedAndStaysOpen) {
  const int file = memfd_create("short", 0);
  const cl_int code = offers("cl_khr_external_memory") ? CL_INVALID_PROPERTY : CL_INVALID_DEVICE;
  for (int descriptor : {file, -1, 1 << 20}) {
    EXPECT_CODE(code, importBuffer(context, descriptor, 4));
    EXPECT_CODE(code, BinarySemaphore(context, device, {CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR, cl_ulong(descriptor)}));
  }
  EXPECT_EQ(close(file), 0);
  EXPECT_EQ(EXTENSION(clEnqueueReleaseExternalMemObjectsKHR)(queue(), 1, &buffer({0})(), 0, nullptr, nullptr),
            CL_INVALID_MEM_OBJECT);
}

} // namespace
} // namespace weft::test
