// cl_pocl_content_size, cl_ext_buffer_device_address and cl_ext_immutable_memory_objects.
#include "api/contract.h"
#include "harness/command_buffer.h"

namespace weft::test {
namespace {

const std::string produce = R"(
  kernel void test(global int *data, global ulong *size, int count) {
    for (int i = 0; i < count; i++) data[i] = count;
    *size = count * sizeof(int);
  })";

std::vector<cl_ulong> addressesOf(const cl::Buffer &buffer) {
  std::vector<cl_ulong> addresses;
  buffer.getInfo(CL_MEM_DEVICE_ADDRESS_EXT, &addresses);
  return addresses;
}

cl::Buffer addressedBuffer(const cl::Context &context, Ints contents) {
  const cl_mem_properties properties[] = {CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, CL_TRUE, 0};
  return cl::Buffer(clCreateBufferWithProperties(context(), properties, CL_MEM_COPY_HOST_PTR,
                                                 contents.size() * sizeof(int), contents.data(), nullptr));
}

TEST_P(Contract, ThePlatformListsTheExtensionsOfBuffersAndCommandBuffers) {
  for (const char *name :
       {"cl_pocl_content_size", "cl_ext_buffer_device_address", "cl_khr_command_buffer_multi_device"})
    EXPECT_THAT(cl::Platform::getDefault().getInfo<CL_PLATFORM_EXTENSIONS>(), testing::HasSubstr(name));
}

TEST_P(Contract, ACopyMovesOnlyTheContentThatAnEarlierKernelCounted) {
  cl::Buffer data = buffer(Ints(6, 9)), size = buffer({0, 0}), target = buffer(Ints(6));
  cl::Kernel producer = kernel(produce);
  CommandBuffer commands({queue});
  setArguments(producer, data, size, 2);
  commands.launch(producer, 1);
  commands.copy(data, target, 0, 0, 24);
  commands.finalize();
  check(extensions().clSetContentSizeBufferPoCL(data(), size()));

  setArguments(producer, data, size, 4);
  queue.enqueueNDRangeKernel(producer, cl::NullRange, 1);
  queue.enqueueCopyBuffer(data, target, 4, 0, 20);
  queue.enqueueCopyBuffer(data, target, 20, 20, 4);
  EXPECT_EQ(read(target), (Ints{4, 4, 4, 0, 0, 0}));
  commands.enqueue();
  EXPECT_EQ(read(target), (Ints{2, 2, 4, 0, 0, 0}));
  queue.enqueueFillBuffer(size, -1, 0, 8);
  queue.enqueueCopyBuffer(data, target, 0, 0, 16);
  EXPECT_EQ(read(target), (Ints{2, 2, 4, 4, 0, 0}));
}

TEST_P(Contract, AContentSizeMustFitABufferOfTheSameContext) {
  cl::Buffer data = buffer({0}), foreign(cl::Context(device), 0, 8);
  auto *set = extensions().clSetContentSizeBufferPoCL;
  EXPECT_EQ(set(data(), data()), CL_INVALID_VALUE);
  EXPECT_EQ(set(data(), cl::Image2D(context, 0, {CL_RGBA, CL_FLOAT}, 1, 1)()), CL_INVALID_VALUE);
  EXPECT_EQ(set(data(), foreign()), CL_INVALID_CONTEXT);
  EXPECT_EQ(set(data(), nullptr), CL_INVALID_MEM_OBJECT);
}

TEST_P(TwoDevices, ContentThatGrowsAndShrinksFollowsKernels) {
  std::array queues{queue, cl::CommandQueue(context, devices[1])};
  cl::Buffer data(context, 0, 4000), size = buffer({0, 0});
  check(extensions().clSetContentSizeBufferPoCL(data(), size()));
  cl::Kernel producer = kernel(produce);
  for (size_t turn = 0; int count : {10, 900, 3, 1000}) {
    std::vector<cl::Event> produced(1);
    setArguments(producer, data, size, count);
    queues[turn].enqueueNDRangeKernel(producer, cl::NullRange, 1, cl::NullRange, nullptr, produced.data());
    Ints content(count);
    queues[turn ^= 1].enqueueReadBuffer(data, CL_TRUE, 0, count * sizeof(int), content.data(), &produced);
    EXPECT_THAT(content, testing::Each(count));
  }
}

TEST_P(Contract, OnlyABufferThatAsksHasAnAddressWhichItsSubBuffersShare) {
  EXPECT_CODE(CL_INVALID_OPERATION, addressesOf(buffer({0})));
  for (const cl::Buffer &whole :
       {addressedBuffer(context, Ints(64)), buffer(Ints(64), CL_MEM_READ_WRITE | CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT)}) {
    cl::Buffer seen(context, 0, 8);
    cl::Kernel tell = kernel("kernel void test(global int *x, global ulong *seen) { *seen = (ulong)x; }");
    setArguments(tell, whole, seen);
    queue.enqueueNDRangeKernel(tell, cl::NullRange, 1);
    cl_ulong address = 0;
    queue.enqueueReadBuffer(seen, CL_TRUE, 0, 8, &address);
    EXPECT_EQ(addressesOf(whole), std::vector{address});
    EXPECT_EQ(addressesOf(subBuffer(whole, 128, 4)), std::vector{address + 128});
  }
}

TEST_P(TwoDevices, InteriorAndIndirectPointersBringTheirBuffersAlong) {
  cl::Buffer direct = addressedBuffer(context, {1, 2, 3}), indirect = addressedBuffer(context, {10, 20});
  cl::Kernel add = kernel("kernel void test(global int *x, ulong other) { *(global int *)other += ++*x; }");
  EXPECT_EQ(extensions().clSetKernelArgDevicePointerEXT(add(), 1, 0), CL_INVALID_ARG_INDEX);
  for (size_t index : {0, 1, 0}) {
    cl_ulong other = addressesOf(indirect).at(index) + 4;
    check(extensions().clSetKernelArgDevicePointerEXT(add(), 0, addressesOf(direct).at(index) + 8));
    add.setArg(1, other);
    check(clSetKernelExecInfo(add(), CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT, sizeof other, &other));
    cl::CommandQueue own(context, devices[index]);
    own.enqueueNDRangeKernel(add, cl::NullRange, 1);
    own.finish();
  }
  EXPECT_EQ(read(direct), (Ints{1, 2, 6}));
  EXPECT_EQ(read(indirect), (Ints{10, 35}));
}

TEST_P(Contract, NothingWritesAnImmutableBufferOrWhatIsMadeFromIt) {
  EXPECT_CODE(CL_INVALID_VALUE, cl::Buffer(context, CL_MEM_IMMUTABLE_EXT, 4));
  EXPECT_CODE(CL_INVALID_VALUE, buffer({1}, CL_MEM_IMMUTABLE_EXT | CL_MEM_READ_WRITE));
  cl::Buffer fixed = buffer({1, 2}, CL_MEM_IMMUTABLE_EXT), other = buffer({0, 0});
  EXPECT_CODE(CL_INVALID_VALUE, subBuffer(fixed, 0, 4, CL_MEM_WRITE_ONLY));
  EXPECT_CODE(CL_INVALID_VALUE, subBuffer(other, 0, 4, CL_MEM_IMMUTABLE_EXT));
  EXPECT_CODE(CL_INVALID_VALUE, cl::Image1DBuffer(context, 0, {CL_R, CL_FLOAT}, 2, fixed));
  const int value = 7;
  for (const cl::Buffer &target : {fixed, subBuffer(fixed, 0, 4)}) {
    EXPECT_CODE(CL_INVALID_OPERATION, queue.enqueueWriteBuffer(target, CL_TRUE, 0, 4, &value));
    EXPECT_CODE(CL_INVALID_OPERATION, queue.enqueueFillBuffer(target, value, 0, 4));
    EXPECT_CODE(CL_INVALID_OPERATION, queue.enqueueMapBuffer(target, CL_TRUE, CL_MAP_WRITE, 0, 4));
    EXPECT_CODE(CL_INVALID_OPERATION, CommandBuffer({queue}).copy(other, target, 0, 0, 4));
  }
  cl::Kernel copy = kernel("kernel void test(global const int *from, global int *to) { *to = *from; }");
  EXPECT_CODE(CL_SUCCESS, copy.setArg(0, fixed));
  EXPECT_CODE(CL_INVALID_ARG_VALUE, copy.setArg(1, fixed));
  queue.enqueueCopyBuffer(fixed, other, 0, 0, 8);
  EXPECT_EQ(read(other), (Ints{1, 2}));
}

} // namespace
} // namespace weft::test
