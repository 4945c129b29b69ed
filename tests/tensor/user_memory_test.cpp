// Memory that the application can reach by itself: blobs, DLPack and accessors.
#include "tensor/expectations.h"

#include <dlpack/dlpack.h>

#include <future>
#include <thread>

namespace weft::tensor::test {
namespace {

TEST(Exchange, ABlobIsUsedUntilItsDeleterIsCalled) {
  std::vector<float> memory{1, 2, 3, 4};
  std::promise<void *> deleted;
  {
    Tensor tensor = from_blob(memory.data(), {2}, {2}, [&](void *data) { deleted.set_value(data); });
    tensor.mul_(10);
    EXPECT_EQ((&tensor.accessor<const float, 1>()(0)), memory.data());
    EXPECT_THAT(memory, ElementsAre(10, 2, 30, 4));
  }
  Device().synchronize();
  EXPECT_EQ(deleted.get_future().get(), memory.data());
}

TEST(Exchange, ABlobWithoutADeleterIsFreeOnceItsTensorHasGone) {
  std::vector<float> memory(1000, 1);
  Tensor copy = from_blob(memory.data(), {1000}).clone();
  std::ranges::fill(memory, 2);
  EXPECT_THAT(valuesOf(copy), testing::Each(1));
}

TEST(Exchange, DlpackSharesTheMemory) {
  Tensor original = floats({1, 2, 3, 4}).view({2, 2});
  DLManagedTensor *managed = to_dlpack(original.select(1, 1));
  const DLTensor &facts = managed->dl_tensor;
  EXPECT_TRUE(facts.dtype.code == kDLFloat && facts.dtype.bits == 32 && facts.ndim == 1 && facts.strides[0] == 2);
  Tensor column = from_dlpack(managed), before = original * 1;
  column.mul_(10);
  EXPECT_THAT(valuesOf(original), ElementsAre(1, 20, 3, 40));
  EXPECT_THAT(valuesOf(before), ElementsAre(1, 2, 3, 4));
}

TEST(Exchange, AnOperationHasReadABlobWhenItReturns) {
  constexpr int64_t count = 1 << 16;
  std::vector<float> batch(count);
  Tensor view = from_blob(batch.data(), {count}), target = empty({count});
  for (float value : {1, 2, 3}) {
    std::ranges::fill(batch, value);
    Tensor copy = view.clone(), total = view.sum(), chosen = view.index({integers({-1})});
    target.copy_(view);
    std::ranges::fill(batch, -1);
    EXPECT_THAT(valuesOf(cat({copy, target, chosen, total.view({1}) / count})), testing::Each(value));
  }
}

TEST(Exchange, AnOperationHasWrittenABlobWhenItReturns) {
  std::vector<float> memory{1, 2, 3, 4};
  Tensor view = from_blob(memory.data(), {4});
  view.narrow(0, 1, 2).mul_(10);
  EXPECT_THAT(memory, ElementsAre(1, 20, 30, 4));
  memory[2] = 5;
  view.index_put_({integers({2, 0})}, 1, true);
  EXPECT_THAT(memory, ElementsAre(2, 20, 6, 4));
  run_kernel("kernel void run(global T *x) { x[get_global_id(0)] += 1; }", {4}, {view}, {});
  EXPECT_THAT(memory, ElementsAre(3, 21, 7, 5));
}

TEST(Exchange, EachReplayReadsAndWritesBlobs) {
  std::vector<float> input(2), output(2);
  Graph graph([&] { from_blob(output.data(), {2}).copy_(from_blob(input.data(), {2}) * 2); });
  for (float value : {1, 2}) {
    std::ranges::fill(input, value);
    graph.replay();
    EXPECT_THAT(output, testing::Each(2 * value));
  }
}

TEST(Exchange, ADeleterRunsOnTheCallersThreadAndOutsideTheLibrarysLock) {
  std::vector<float> memory(1000, 1);
  std::thread::id caller;
  auto deleter = [&](void *) {
    caller = std::this_thread::get_id();
    // As when it waits for Python's lock, whose holder is about to use the library.
    std::jthread([] { EXPECT_EQ(ones({1}).item<float>(), 1); });
  };
  Tensor doubled = from_blob(memory.data(), {1000}, {}, deleter) * 2;
  EXPECT_EQ(std::exchange(caller, {}), std::this_thread::get_id());
  EXPECT_EQ(doubled[0].item<float>(), 2);
  // Here the last owner ends while the lock is held.
  Graph([&] { from_blob(memory.data(), {1000}, {}, deleter).view({-1}); }).replay();
  EXPECT_EQ(caller, std::this_thread::get_id());
}

TEST(Exchange, AnOperationHasWrittenExportedMemoryWhenItReturns) {
  Tensor original = zeros({1 << 16});
  DLManagedTensor *managed = to_dlpack(original);
  original.add_(1);
  if (const DLTensor &facts = managed->dl_tensor; facts.device.device_type == kDLCPU)
    EXPECT_EQ(static_cast<float *>(facts.data)[(1 << 16) - 1], 1);
  EXPECT_EQ(from_dlpack(managed).sum().item<float>(), 1 << 16);
}

TEST(Exchange, AnOperationBesideAnAccessorIsRightOrRefused) {
  Tensor x = floats({1, 2});
  {
    auto elements = x.accessor<float, 1>();
    elements(0) = 3;
    try {
      Tensor doubled = x * 2;
      elements(0) = 4;
      EXPECT_THAT(valuesOf(doubled), ElementsAre(6, 4));
    } catch (const Error &error) {
      EXPECT_THAT(error.what(), testing::HasSubstr("accessor"));
      elements(0) = 4;
    }
  }
  auto elements = x.accessor<const float, 1>();
  EXPECT_EQ(x.sum().item<float>(), elements(0) + 2);
  EXPECT_EQ(elements(0), 4);
}

} // namespace
} // namespace weft::tensor::test
