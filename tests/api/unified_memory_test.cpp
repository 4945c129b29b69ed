// cl_intel_unified_shared_memory
#include "api/contract.h"
#include "harness/command_buffer.h"

namespace weft::test {
namespace {

using testing::ElementsAre;

constexpr const char *extension = "cl_intel_unified_shared_memory";

#define CALL(name)                                                                                                     \
  reinterpret_cast<decltype(&(name))>(clGetExtensionFunctionAddressForPlatform(cl::Platform::getDefault()(), #name))

template <class Value> Value infoOf(const cl::Context &context, const void *pointer, cl_mem_info_intel name) {
  Value value{};
  check(CALL(clGetMemAllocInfoINTEL)(context(), pointer, name, sizeof(Value), static_cast<void *>(&value), nullptr));
  return value;
}

TEST_P(Contract, UnifiedMemoryIsRefusedExactlyWhereItIsNotReported) {
  cl_int status = 0;
  void *pointer = CALL(clDeviceMemAllocINTEL)(context(), device(), nullptr, 4, 0, &status);
  EXPECT_EQ(status, offers(extension) ? CL_SUCCESS : CL_INVALID_OPERATION);
  EXPECT_EQ(CALL(clMemFreeINTEL)(context(), pointer), CL_SUCCESS);
}

TEST_P(Contract, EachKindOfUnifiedMemoryIsFilledCopiedAndComputedOn) {
  if (!offers(extension)) GTEST_SKIP();
  auto *host = static_cast<int *>(CALL(clHostMemAllocINTEL)(context(), nullptr, 8, 0, nullptr));
  auto *own = static_cast<int *>(CALL(clDeviceMemAllocINTEL)(context(), device(), nullptr, 8, 0, nullptr));
  auto *shared = static_cast<int *>(CALL(clSharedMemAllocINTEL)(context(), nullptr, nullptr, 8, 0, nullptr));
  ASSERT_TRUE(host && own && shared);
  host[0] = 1, host[1] = 2;
  const int ten = 10;
  check(CALL(clEnqueueMemFillINTEL)(queue(), own, &ten, 4, 8, 0, nullptr, nullptr));
  cl::Kernel add =
      kernel("kernel void test(global int *a, global int *b) { a[get_global_id(0)] += b[get_global_id(0)]; }");
  check(CALL(clSetKernelArgMemPointerINTEL)(add(), 0, own));
  check(CALL(clSetKernelArgMemPointerINTEL)(add(), 1, host));
  queue.enqueueNDRangeKernel(add, cl::NullRange, 2);
  check(CALL(clEnqueueMemcpyINTEL)(queue(), CL_FALSE, shared, own, 8, 0, nullptr, nullptr));
  // This waits for the commands.
  check(CALL(clMemBlockingFreeINTEL)(context(), own));
  EXPECT_THAT(Ints(shared, shared + 2), ElementsAre(11, 12));
}

TEST_P(Contract, AnyPointerIntoUnifiedMemoryTellsOfItsAllocation) {
  if (!offers(extension)) GTEST_SKIP();
  auto *start = static_cast<char *>(CALL(clSharedMemAllocINTEL)(context(), device(), nullptr, 100, 64, nullptr));
  EXPECT_EQ(infoOf<cl_uint>(context, start + 99, CL_MEM_ALLOC_TYPE_INTEL), CL_MEM_TYPE_SHARED_INTEL);
  EXPECT_EQ(infoOf<void *>(context, start + 99, CL_MEM_ALLOC_BASE_PTR_INTEL), start);
  EXPECT_EQ(infoOf<size_t>(context, start, CL_MEM_ALLOC_SIZE_INTEL), 100);
  EXPECT_EQ(infoOf<cl_device_id>(context, start, CL_MEM_ALLOC_DEVICE_INTEL), device());
  EXPECT_EQ(CALL(clMemFreeINTEL)(context(), start + 1), CL_INVALID_VALUE);
  EXPECT_EQ(CALL(clMemFreeINTEL)(context(), start), CL_SUCCESS);
  EXPECT_EQ(infoOf<cl_uint>(context, start, CL_MEM_ALLOC_TYPE_INTEL), CL_MEM_TYPE_UNKNOWN_INTEL);
}

TEST_P(Contract, UnifiedAllocationsCheckTheirArguments) {
  if (!offers(extension)) GTEST_SKIP();
  auto statusOf = [&](std::array<cl_mem_properties_intel, 3> properties, size_t size, cl_uint alignment) {
    cl_int status = 0;
    EXPECT_EQ(CALL(clHostMemAllocINTEL)(context(), properties.data(), size, alignment, &status), nullptr);
    return status;
  };
  EXPECT_EQ(statusOf({}, 0, 0), CL_INVALID_BUFFER_SIZE);
  EXPECT_EQ(statusOf({}, SIZE_MAX, 0), CL_INVALID_BUFFER_SIZE);
  EXPECT_EQ(statusOf({}, 4, 3), CL_INVALID_VALUE);
  EXPECT_EQ(statusOf({0x7777, 1}, 4, 0), CL_INVALID_PROPERTY);
}

} // namespace
} // namespace weft::test
