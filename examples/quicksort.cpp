// A quicksort that the device carries on by itself. One work-item partitions a range and enqueues a child for each
// part. A short range is finished in parallel: each work-item counts the keys that come before its own.
#include "example.h"

#include <algorithm>
#include <cmath>
#include <random>

namespace {

constexpr int keyCount = 1 << 21, rounds = 5;

constexpr const char *source = R"(
void place(global const int *keys, global int *sorted, int count) {
  int own = get_global_id(0), key = keys[own], rank = 0;
  for (int other = 0; other < count; ++other) rank += keys[other] < key || (keys[other] == key && other < own);
  sorted[rank] = key;
}

/// Hoare's scheme. Returns the length of the first part.
int partition(global int *keys, int count) {
  int pivot = keys[(count - 1) / 2];
  for (int left = -1, right = count;;) {
    while (keys[++left] < pivot) {}
    while (keys[--right] > pivot) {}
    if (left >= right) return right + 1;
    int swapped = keys[left];
    keys[left] = keys[right], keys[right] = swapped;
  }
}

void split(global int *keys, global int *sorted, int count);

void enqueueSort(global int *keys, global int *sorted, int count) {
  if (count <= 64)
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(count), ^{ place(keys, sorted, count); });
  else
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(1), ^{ split(keys, sorted, count); });
}

void split(global int *keys, global int *sorted, int count) {
  int first = partition(keys, count);
  enqueueSort(keys, sorted, first);
  enqueueSort(keys + first, sorted + first, count - first);
}

kernel void quicksort(global int *keys, global int *sorted, int count) { enqueueSort(keys, sorted, count); }
)";

bool sortAndCheck() {
  cl::Device device = allDevices().front();
  cl::Context context(device);
  cl::CommandQueue queue(context, device);
  const cl::DeviceCommandQueue children = cl::DeviceCommandQueue::makeDefault(context, device, 16 << 20);
  cl::KernelFunctor<cl::Buffer, cl::Buffer, int> quicksort(build(context, source, "-cl-std=CL3.0"), "quicksort");

  std::vector<int> keys(keyCount), result(keyCount);
  std::ranges::generate(keys, std::minstd_rand(keys.size()));
  constexpr size_t bytes = keyCount * sizeof(int);
  cl::Buffer unsorted(context, 0, bytes), sorted(context, 0, bytes);
  double best = HUGE_VAL;
  for (int round = 0; round < rounds; ++round) {
    queue.enqueueWriteBuffer(unsorted, CL_TRUE, 0, bytes, keys.data());
    best = std::min(best, milliseconds([&] { quicksort({queue, 1}, unsorted, sorted, keyCount).wait(); }));
  }
  queue.enqueueReadBuffer(sorted, CL_TRUE, 0, bytes, result.data());
  fmt::print("{} keys on {}: {:.1f} ms\n", keyCount, device.getInfo<CL_DEVICE_NAME>(), best);
  std::ranges::sort(keys);
  return result == keys;
}

} // namespace

int main() { return runExample(sortAndCheck); }
