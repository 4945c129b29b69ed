#include "api/contract.h"

namespace weft::test {
namespace {

using testing::ElementsAre;
using Triple = std::array<size_t, 3>;

TEST_P(Contract, WritesAndCopiesChangeOnlyTheirRange) {
  cl::Buffer first = buffer(countFrom(0, 6)), second = buffer(Ints(4, -1));
  queue.enqueueWriteBuffer(first, CL_TRUE, 8, 8, Ints{20, 30}.data());
  queue.enqueueCopyBuffer(first, second, 4, 4, 8);
  EXPECT_THAT(read(first), ElementsAre(0, 1, 20, 30, 4, 5));
  EXPECT_THAT(read(second), ElementsAre(-1, 1, 20, -1));
}

TEST_P(Contract, LargeCopiesArriveWhole) {
  Ints values = countFrom(0, 1'000'003);
  cl::Buffer target(context, 0, values.size() * 4);
  queue.enqueueCopyBuffer(buffer(values), target, 0, 0, values.size() * 4);
  EXPECT_EQ(read(target), values);
}

TEST_P(Contract, FillsRepeatPatternsOfEverySize) {
  constexpr size_t size = 200'064;
  std::vector<uint8_t> pattern(128), actual(size);
  std::iota(pattern.begin(), pattern.end(), 1);
  for (size_t length = 1; length <= 128; length *= 2) {
    cl::Buffer target = buffer(Ints(size / 4));
    ASSERT_EQ(
        clEnqueueFillBuffer(queue(), target(), pattern.data(), length, length, size - 2 * length, 0, nullptr, nullptr),
        CL_SUCCESS);
    queue.enqueueReadBuffer(target, CL_TRUE, 0, size, actual.data());
    std::vector<uint8_t> expected(size);
    for (size_t at = length; at < size - length; ++at) expected[at] = pattern[at % length];
    EXPECT_EQ(actual, expected) << length;
  }
}

TEST_P(Contract, RectanglesFollowTheirPitchesAndSpareTheGaps) {
  // A box of 2 by 2 by 2 ints, in a buffer of 3 by 3 by 2.
  cl::Buffer box = buffer(Ints(18));
  Triple origin{4, 1, 0}, extent{8, 2, 2};
  queue.enqueueWriteBufferRect(box, CL_TRUE, origin, Triple{}, extent, 12, 36, 0, 0, countFrom(1, 8).data());
  EXPECT_THAT(read(box), ElementsAre(0, 0, 0, 0, 1, 2, 0, 3, 4, 0, 0, 0, 0, 5, 6, 0, 7, 8));

  Ints host(9, -1);
  queue.enqueueReadBufferRect(box, CL_TRUE, origin, Triple{4, 0, 0}, extent, 12, 36, 0, 0, host.data());
  EXPECT_THAT(host, ElementsAre(-1, 1, 2, 3, 4, 5, 6, 7, 8));

  queue.enqueueCopyBufferRect(box, box, Triple{8, 0, 0}, Triple{}, Triple{4, 3, 2}, 12, 36, 12, 36);
  EXPECT_THAT(read(box), ElementsAre(0, 0, 0, 2, 1, 2, 4, 3, 4, 0, 0, 0, 6, 5, 6, 8, 7, 8));
}

TEST_P(Contract, RangesThatOverflowOrOverlapAreRefused) {
  cl::Buffer target = buffer(countFrom(0, 64));
  int value = 0;
  EXPECT_CODE(CL_INVALID_VALUE, queue.enqueueWriteBuffer(target, CL_TRUE, 253, 4, &value));
  EXPECT_THAT(messages(), testing::HasSubstr("does not fit in a buffer of 256"));
  EXPECT_CODE(CL_INVALID_VALUE, queue.enqueueWriteBuffer(target, CL_TRUE, SIZE_MAX - 1, 4, &value));
  EXPECT_CODE(CL_INVALID_VALUE, queue.enqueueWriteBufferRect(target, CL_TRUE, Triple{0, size_t{1} << 62, 0}, Triple{},
                                                             Triple{4, 1, 1}, 4, 0, 0, 0, &value));
  EXPECT_CODE(CL_INVALID_VALUE, queue.enqueueFillBuffer(target, value, 2, 4));
  EXPECT_CODE(CL_MEM_COPY_OVERLAP, queue.enqueueCopyBuffer(target, target, 0, 4, 8));
  EXPECT_CODE(CL_MEM_COPY_OVERLAP, queue.enqueueCopyBuffer(target, subBuffer(target, 128, 128), 128, 0, 8));
  EXPECT_EQ(read(target), countFrom(0, 64));
}

TEST_P(Contract, CreationChecksFlagsSizeAndHostPointer) {
  int value = 0;
  EXPECT_CODE(CL_INVALID_VALUE, cl::Buffer(context, CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 4, nullptr));
  EXPECT_CODE(CL_INVALID_VALUE, cl::Buffer(context, CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR, sizeof value, &value));
  EXPECT_CODE(CL_INVALID_BUFFER_SIZE, cl::Buffer(context, 0, size_t{0}));
  EXPECT_CODE(CL_INVALID_BUFFER_SIZE, cl::Buffer(context, 0, device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>() + 1));
  EXPECT_CODE(CL_INVALID_HOST_PTR, cl::Buffer(context, CL_MEM_COPY_HOST_PTR, 4, nullptr));
  EXPECT_CODE(CL_INVALID_HOST_PTR, cl::Buffer(context, 0, sizeof value, &value));
  EXPECT_EQ(read(buffer({7}, CL_MEM_ALLOC_HOST_PTR)), Ints{7});
}

TEST_P(Contract, HostAccessFlagsAreEnforced) {
  int value = 0;
  cl::Buffer readOnly = buffer({1}, CL_MEM_HOST_READ_ONLY);
  EXPECT_CODE(CL_INVALID_OPERATION, read(buffer({1}, CL_MEM_HOST_WRITE_ONLY)));
  EXPECT_CODE(CL_INVALID_OPERATION, queue.enqueueWriteBuffer(readOnly, CL_TRUE, 0, 4, &value));
  EXPECT_CODE(CL_INVALID_OPERATION, queue.enqueueMapBuffer(readOnly, CL_TRUE, CL_MAP_WRITE, 0, 4));
}

TEST_P(Contract, SubBuffersShareBytesAndInheritFlags) {
  cl::Buffer parent = buffer(Ints(64), CL_MEM_READ_ONLY), part = subBuffer(parent, 128, 8);
  queue.enqueueFillBuffer(part, 5, 0, 8);
  Ints expected(64);
  expected[32] = expected[33] = 5;
  EXPECT_EQ(read(parent), expected);
  EXPECT_EQ(part.getInfo<CL_MEM_FLAGS>(), CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR);
  EXPECT_EQ(part.getInfo<CL_MEM_OFFSET>(), 128);
  EXPECT_CODE(CL_INVALID_VALUE, subBuffer(parent, 0, 4, CL_MEM_READ_WRITE));
  EXPECT_CODE(CL_INVALID_VALUE, subBuffer(parent, 128, SIZE_MAX - 64));
  EXPECT_CODE(CL_MISALIGNED_SUB_BUFFER_OFFSET, subBuffer(parent, 4, 4));
  EXPECT_CODE(CL_INVALID_MEM_OBJECT, subBuffer(part, 0, 4));
}

TEST_P(Contract, AMappingShowsAndTakesBytesInTheApplicationsOwnMemory) {
  Ints host = countFrom(0, 4);
  cl::Buffer shared(context, CL_MEM_USE_HOST_PTR, host.size() * sizeof(int), host.data()), copy = buffer(Ints(4));
  queue.enqueueFillBuffer(shared, 9, 4, 8);
  auto *mapped = static_cast<int *>(queue.enqueueMapBuffer(shared, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 4, 8));
  ASSERT_EQ(mapped, &host[1]);
  EXPECT_THAT(host, ElementsAre(0, 9, 9, 3));
  EXPECT_EQ(shared.getInfo<CL_MEM_MAP_COUNT>(), 1);
  EXPECT_CODE(CL_INVALID_OPERATION, queue.enqueueMapBuffer(shared, CL_TRUE, CL_MAP_WRITE, 8, 8));
  mapped[1] = 6;
  queue.enqueueUnmapMemObject(shared, mapped);
  EXPECT_CODE(CL_INVALID_VALUE, queue.enqueueUnmapMemObject(shared, mapped));
  queue.enqueueCopyBuffer(shared, copy, 0, 0, 16);
  EXPECT_THAT(read(copy), ElementsAre(0, 9, 6, 3));
}

TEST_P(Contract, ARefusedMapOrUnmapChangesNothing) {
  cl::Buffer target = buffer({1});
  cl_int status = CL_SUCCESS;
  EXPECT_EQ(clEnqueueMapBuffer(queue(), target(), CL_TRUE, CL_MAP_WRITE, 0, 4, 1, nullptr, nullptr, &status), nullptr);
  EXPECT_EQ(status, CL_INVALID_EVENT_WAIT_LIST);
  void *mapped = queue.enqueueMapBuffer(target, CL_TRUE, CL_MAP_WRITE, 0, 4);
  EXPECT_EQ(clEnqueueUnmapMemObject(queue(), target(), mapped, 1, nullptr, nullptr), CL_INVALID_EVENT_WAIT_LIST);
  EXPECT_EQ(target.getInfo<CL_MEM_MAP_COUNT>(), 1);
}

TEST_P(Contract, DestructorCallbacksRunInReverseAfterTheLastCommand) {
  std::string order;
  cl::UserEvent gate(context);
  {
    cl::Buffer doomed = buffer({1});
    doomed.setDestructorCallback([](cl_mem, void *text) { *static_cast<std::string *>(text) += "first "; }, &order);
    doomed.setDestructorCallback([](cl_mem, void *text) { *static_cast<std::string *>(text) += "second "; }, &order);
    std::vector<cl::Event> waits{gate};
    queue.enqueueFillBuffer(doomed, 0, 0, 4, &waits);
  }
  EXPECT_EQ(order, "");
  gate.setStatus(CL_COMPLETE);
  queue.finish();
  EXPECT_EQ(order, "second first ");
}

} // namespace
} // namespace weft::test
