#include "api/contract.h"

#include <atomic>
#include <future>
#include <thread>

namespace weft::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const std::string addTen = "kernel void test(global int *x) { x[get_global_id(0)] += 10; }";

bool hasSharing(const cl::Device &device, cl_device_svm_capabilities kinds = CL_DEVICE_SVM_COARSE_GRAIN_BUFFER) {
  return (device.getInfo<CL_DEVICE_SVM_CAPABILITIES>() & kinds) == kinds;
}

auto allocate(const cl::Context &context, size_t count, cl_svm_mem_flags flags = 0, cl_uint alignment = 0) {
  auto free = [context](int *pointer) { clSVMFree(context(), pointer); };
  return std::unique_ptr<int, decltype(free)>(
      static_cast<int *>(clSVMAlloc(context(), flags, count * sizeof(int), alignment)), free);
}

void setPointer(const cl::Kernel &kernel, const void *pointer) {
  ASSERT_EQ(clSetKernelArgSVMPointer(kernel(), 0, pointer), CL_SUCCESS);
}

TEST_P(Contract, SharedMemoryIsRefusedExactlyWhereItIsNotReported) {
  cl_int expected = hasSharing(device) ? CL_SUCCESS : CL_INVALID_OPERATION;
  auto shared = allocate(context, 1);
  EXPECT_EQ(shared != nullptr, hasSharing(device));
  EXPECT_EQ(clSetKernelArgSVMPointer(kernel(addTen)(), 0, shared.get()), expected);
  int from = 1, to = 0;
  EXPECT_EQ(clEnqueueSVMMemcpy(queue(), CL_TRUE, &to, &from, 4, 0, nullptr, nullptr), expected);
}

TEST_P(Contract, CoarseSharedMemoryIsFilledCopiedComputedOnAndMapped) {
  if (!hasSharing(device)) GTEST_SKIP();
  auto shared = allocate(context, 4, 0, 4096);
  EXPECT_EQ(reinterpret_cast<uintptr_t>(shared.get()) % 4096, 0);
  const int one = 1, two = 2;
  ASSERT_EQ(clEnqueueSVMMemFill(queue(), shared.get(), &one, 4, 16, 0, nullptr, nullptr), CL_SUCCESS);
  ASSERT_EQ(clEnqueueSVMMemcpy(queue(), CL_FALSE, shared.get() + 2, &two, 4, 0, nullptr, nullptr), CL_SUCCESS);
  cl::Kernel add = kernel(addTen);
  setPointer(add, shared.get() + 1);
  queue.enqueueNDRangeKernel(add, cl::NullRange, 2);
  queue.enqueueMapSVM(shared.get(), CL_TRUE, CL_MAP_READ, 16);
  EXPECT_THAT(Ints(shared.get(), shared.get() + 4), ElementsAre(1, 11, 12, 1));
  queue.enqueueUnmapSVM(shared.get());
  queue.finish();
}

TEST_P(Contract, SharedMemoryThatIsNotFreedGoesWithItsContext) {
  if (!hasSharing(device)) GTEST_SKIP();
  std::promise<void> destroyed;
  std::future<void> end = destroyed.get_future();
  {
    cl::Context own(device);
    auto tell = [](cl_context, void *promise) {
      std::exchange(*static_cast<std::promise<void> *>(promise), {}).set_value();
    };
    ASSERT_EQ(clSetContextDestructorCallback(own(), tell, &destroyed), CL_SUCCESS);
    cl::CommandQueue ownQueue(own, device);
    auto *shared = static_cast<int *>(clSVMAlloc(own(), 0, 8, 0));
    const int one = 1;
    ASSERT_EQ(clEnqueueSVMMemFill(ownQueue(), shared, &one, 4, 8, 0, nullptr, nullptr), CL_SUCCESS);
    ownQueue.enqueueMapSVM(shared, CL_TRUE, CL_MAP_READ, 8);
    EXPECT_EQ(shared[1], 1);
    void *inside = shared + 1;
    EXPECT_EQ(clEnqueueSVMFree(ownQueue(), 1, &inside, nullptr, nullptr, 0, nullptr, nullptr), CL_INVALID_VALUE);
  }
  EXPECT_EQ(end.wait_for(std::chrono::minutes(1)), std::future_status::ready);
}

TEST_P(Contract, OnePartOfSharedMemoryCanBeMappedWhileAKernelUsesAnother) {
  if (!hasSharing(device)) GTEST_SKIP();
  auto shared = allocate(context, 2);
  const int zero = 0;
  ASSERT_EQ(clEnqueueSVMMemFill(queue(), shared.get(), &zero, 4, 8, 0, nullptr, nullptr), CL_SUCCESS);
  queue.enqueueMapSVM(shared.get(), CL_TRUE, CL_MAP_WRITE, 4);
  cl::Kernel add = kernel(addTen);
  setPointer(add, shared.get() + 1);
  queue.enqueueNDRangeKernel(add, cl::NullRange, 1);
  queue.finish();
  *shared = 5;
  queue.enqueueUnmapSVM(shared.get());
  queue.enqueueMapSVM(shared.get(), CL_TRUE, CL_MAP_READ, 8);
  EXPECT_THAT(Ints(shared.get(), shared.get() + 2), ElementsAre(5, 10));
}

TEST_P(Contract, AtomicsMayCastAPointerThatIsNotAlignedForThem) {
  if (!hasSharing(device)) GTEST_SKIP();
  auto shared = allocate(context, 4);
  const int zero = 0;
  ASSERT_EQ(clEnqueueSVMMemFill(queue(), shared.get(), &zero, 4, 16, 0, nullptr, nullptr), CL_SUCCESS);
  cl::Kernel add = kernel("kernel void test(global int *x) { atom_add((global long *)(x + 1), 1L << 31); }");
  setPointer(add, shared.get() + 1);
  queue.enqueueNDRangeKernel(add, cl::NullRange, 1000);
  queue.enqueueMapSVM(shared.get(), CL_TRUE, CL_MAP_READ, 16);
  EXPECT_THAT(Ints(shared.get(), shared.get() + 4), ElementsAre(0, 0, 0, 500));
}

TEST_P(Contract, KernelsFollowPointersIntoAnyMemoryOfTheHost) {
  if (!hasSharing(device, CL_DEVICE_SVM_FINE_GRAIN_SYSTEM)) GTEST_SKIP();
  int onStack = 5;
  auto onHeap = std::make_unique<int *>(&onStack);
  cl::Kernel follow = kernel("kernel void test(global ulong *link) { *(global int *)*link += 1; }");
  setPointer(follow, static_cast<void *>(onHeap.get()));
  follow.enableFineGrainedSystemSVM(true);
  queue.enqueueNDRangeKernel(follow, cl::NullRange, 1);
  queue.finish();
  EXPECT_EQ(onStack, 6);
}

TEST_P(Contract, TheHostAndARunningKernelShareAtomics) {
  if (!hasSharing(device, CL_DEVICE_SVM_ATOMICS)) GTEST_SKIP();
  auto shared = allocate(context, 1, CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS);
  std::atomic_ref turn(*shared);
  turn = 0;
  cl::Kernel answer = kernel("kernel void test(global atomic_int *turn) {"
                             "  atomic_store(turn, 1); while (atomic_load(turn) != 2) {} atomic_store(turn, 3); }",
                             "-cl-std=CL3.0");
  setPointer(answer, shared.get());
  queue.enqueueNDRangeKernel(answer, cl::NullRange, 1);
  queue.flush();
  while (turn != 1) std::this_thread::yield();
  turn = 2;
  queue.finish();
  EXPECT_EQ(turn, 3);
}

TEST_P(Contract, ABufferCanLieOverSharedMemory) {
  if (!hasSharing(device)) GTEST_SKIP();
  auto shared = allocate(context, 2);
  cl::Buffer over(context, CL_MEM_USE_HOST_PTR, size_t{8}, shared.get());
  EXPECT_TRUE(over.getInfo<CL_MEM_USES_SVM_POINTER>());
  EXPECT_FALSE(buffer({1}).getInfo<CL_MEM_USES_SVM_POINTER>());
  EXPECT_CODE(CL_INVALID_BUFFER_SIZE, cl::Buffer(context, CL_MEM_USE_HOST_PTR, size_t{12}, shared.get()));
  queue.enqueueFillBuffer(over, 1, 0, 8);
  cl::Kernel add = kernel(addTen);
  setPointer(add, shared.get());
  queue.enqueueNDRangeKernel(add, cl::NullRange, 1);
  EXPECT_THAT(read(over), ElementsAre(11, 1));
}

TEST_P(Contract, AnEnqueuedFreeWaitsItsTurnAndCanCallTheApplication) {
  if (!hasSharing(device)) GTEST_SKIP();
  void *own = allocate(context, 1).release(), *given = allocate(context, 1).release();
  auto isAllocated = [&](const void *pointer) {
    const size_t size = 4;
    return clEnqueueSVMMigrateMem(queue(), 1, &pointer, &size, 0, 0, nullptr, nullptr) == CL_SUCCESS;
  };
  auto free = [](cl_command_queue, cl_uint, void **pointers, void *context) {
    clSVMFree(static_cast<cl_context>(context), pointers[0]);
  };
  cl::UserEvent gate(context);
  ASSERT_EQ(clEnqueueSVMFree(queue(), 1, &own, nullptr, nullptr, 1, &gate(), nullptr), CL_SUCCESS);
  ASSERT_EQ(clEnqueueSVMFree(queue(), 1, &given, free, context(), 0, nullptr, nullptr), CL_SUCCESS);
  EXPECT_TRUE(isAllocated(own) && isAllocated(given));
  gate.setStatus(CL_COMPLETE);
  queue.finish();
  EXPECT_FALSE(isAllocated(own) || isAllocated(given));
}

TEST_P(Contract, BadUsesOfSharedMemoryAreRefused) {
  if (!hasSharing(device)) GTEST_SKIP();
  EXPECT_EQ(allocate(context, 0), nullptr);
  EXPECT_EQ(allocate(context, 1, CL_MEM_SVM_ATOMICS), nullptr);
  EXPECT_EQ(allocate(context, 1, 0, 3), nullptr);
  auto shared = allocate(context, 4);
  const cl_long pattern = 0;
  EXPECT_EQ(clEnqueueSVMMemcpy(queue(), CL_TRUE, shared.get(), shared.get() + 1, 8, 0, nullptr, nullptr),
            CL_MEM_COPY_OVERLAP);
  EXPECT_EQ(clEnqueueSVMMemFill(queue(), shared.get() + 1, &pattern, 8, 8, 0, nullptr, nullptr), CL_INVALID_VALUE);
  clSVMFree(context(), shared.get() + 1);
  EXPECT_THAT(messages(), HasSubstr("is not the start of shared virtual memory"));
}

TEST_P(TwoDevices, SharedMemoryServesEachDeviceThatReportsIt) {
  auto shared = allocate(context, 1);
  if (!shared) GTEST_SKIP();
  queue =
      cl::CommandQueue(context, *std::ranges::find_if(devices, [](const cl::Device &one) { return hasSharing(one); }));
  const int zero = 0;
  ASSERT_EQ(clEnqueueSVMMemcpy(queue(), CL_TRUE, shared.get(), &zero, 4, 0, nullptr, nullptr), CL_SUCCESS);
  cl::Kernel add = kernel(addTen);
  setPointer(add, shared.get());
  for (const cl::Device &each : devices) {
    cl::CommandQueue own(context, each);
    EXPECT_CODE(hasSharing(each) ? CL_SUCCESS : CL_INVALID_OPERATION, own.enqueueNDRangeKernel(add, cl::NullRange, 1));
    own.finish();
  }
  int sum = 0;
  ASSERT_EQ(clEnqueueSVMMemcpy(queue(), CL_TRUE, &sum, shared.get(), 4, 0, nullptr, nullptr), CL_SUCCESS);
  EXPECT_EQ(sum, hasSharing(devices[0]) && hasSharing(devices[1]) ? 20 : 10);
}

} // namespace
} // namespace weft::test
