// Finds the peaks of a signal with SYCL: local memory, sub-groups and reductions.
//
//     icpx -fsycl -std=c++20 peaks.cpp -o peaks
//     SYCL_DEVICE_ALLOWLIST=BackendName:opencl ./peaks
#include <sycl/sycl.hpp>

#include <algorithm>
#include <iostream>
#include <random>
#include <vector>

namespace {

constexpr size_t samples = size_t{1} << 20, groupSize = 256;

struct Peaks {
  std::vector<int> positions; ///< In rising order.
  int64_t totalHeight = 0;
  int greatestHeight = 0;

  bool operator==(const Peaks &) const = default;
};

Peaks findOnHost(const std::vector<int> &signal) {
  Peaks peaks;
  for (size_t at = 1; at + 1 < samples; at++) {
    if (signal[at] <= signal[at - 1] || signal[at] <= signal[at + 1]) continue;
    peaks.positions.push_back(static_cast<int>(at));
    peaks.totalHeight += signal[at];
    peaks.greatestHeight = std::max(peaks.greatestHeight, signal[at]);
  }
  return peaks;
}

/// Each sub-group claims room for all its peaks with one atomic operation. Returns the caller's place in that room.
int claimPlace(sycl::sub_group lanes, bool isPeak, int &count) {
  int before = sycl::exclusive_scan_over_group(lanes, int{isPeak}, sycl::plus<>());
  int all = sycl::reduce_over_group(lanes, int{isPeak}, sycl::plus<>());
  sycl::atomic_ref<int, sycl::memory_order::relaxed, sycl::memory_scope::device> claimed(count);
  return sycl::group_broadcast(lanes, lanes.leader() ? claimed.fetch_add(all) : 0) + before;
}

Peaks findOnDevice(sycl::queue &queue, const std::vector<int> &signal) {
  Peaks peaks{.positions = std::vector<int>(samples)};
  int count = 0;
  {
    sycl::buffer input(signal), positions(peaks.positions), found(&count, sycl::range(1));
    sycl::buffer total(&peaks.totalHeight, sycl::range(1));
    sycl::buffer greatest(&peaks.greatestHeight, sycl::range(1));
    queue.submit([&](sycl::handler &handler) {
      sycl::accessor in(input, handler, sycl::read_only);
      sycl::accessor out(positions, handler, sycl::write_only);
      sycl::accessor counter(found, handler);
      sycl::local_accessor<int> tile(groupSize + 2, handler);
      auto search = [=](sycl::nd_item<1> item, auto &sum, auto &most) {
        size_t at = item.get_global_id(0), own = item.get_local_id(0) + 1, start = at - own + 1;
        // The ends are repeated, so that neither is a peak.
        for (size_t index = own - 1; index < tile.size(); index += groupSize)
          tile[index] = in[std::clamp<size_t>(start + index, 1, samples) - 1];
        sycl::group_barrier(item.get_group());
        bool isPeak = tile[own] > tile[own - 1] && tile[own] > tile[own + 1];
        int place = claimPlace(item.get_sub_group(), isPeak, counter[0]);
        if (!isPeak) return;
        out[place] = static_cast<int>(at);
        sum += tile[own];
        most.combine(tile[own]);
      };
      handler.parallel_for(sycl::nd_range<1>(samples, groupSize), sycl::reduction(total, handler, sycl::plus<>()),
                           sycl::reduction(greatest, handler, sycl::maximum<>()), search);
    });
  }
  peaks.positions.resize(count);
  std::sort(peaks.positions.begin(), peaks.positions.end());
  return peaks;
}

} // namespace

int main() try {
  std::vector<int> signal(samples);
  std::generate(signal.begin(), signal.end(), std::minstd_rand());
  sycl::queue queue;
  Peaks peaks = findOnDevice(queue, signal);
  bool isRight = peaks == findOnHost(signal);
  std::cout << queue.get_device().get_platform().get_info<sycl::info::platform::name>() << " found "
            << peaks.positions.size() << " peaks, which is " << (isRight ? "right" : "WRONG") << "\n";
  return isRight ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception &error) {
  std::cerr << error.what() << "\n";
  return EXIT_FAILURE;
}
