#include "bench/host.h"

#include "support/processor/processor.h"

#include <algorithm>
#include <barrier>
#include <chrono>
#include <cstring>
#include <memory>
#include <numeric>
#include <sched.h>
#include <span>
#include <sys/mman.h>
#include <thread>

namespace weft::bench {
namespace {

using Clock = std::chrono::steady_clock;

/// The best of several short rounds is taken, since a disturbance can only slow one down.
constexpr int rounds = 5;
constexpr std::chrono::milliseconds roundTime{15};
constexpr size_t hugePage = 2 << 20;

/// Does a little work, on the thread's own memory if it needs any, and returns the amount.
using Loop = double (*)(std::span<std::byte> memory);

template <class Vector> [[gnu::always_inline]] inline void keep(const Vector &value) {
  [[maybe_unused]] volatile Vector sink = value;
}

/// There are enough chains to hide the latency of all units, and few enough for the registers.
template <class Vector, int chains = 12> [[gnu::always_inline]] inline double multiplyAdd() {
  constexpr int steps = 20'000;
  volatile float unknown = -1e-9f;
  Vector factor = Vector{} + unknown, sums[chains];
  for (Vector &sum : sums) sum = Vector{} + unknown;
  for (int step = 0; step < steps; ++step)
#pragma GCC unroll chains
    for (Vector &sum : sums) sum += sum * factor;
  for (Vector &sum : sums) keep(sum);
  return 2.0 * steps * chains * sizeof(Vector) / sizeof(float);
}

template <class Vector> [[gnu::always_inline]] inline double read(std::span<std::byte> memory) {
  // Several streams keep more cache misses in flight than one.
  constexpr int streams = 4;
  const volatile auto *vectors = reinterpret_cast<const Vector *>(memory.data());
  size_t length = memory.size() / sizeof(Vector) / streams;
  for (size_t index = 0; index < length; ++index)
#pragma GCC unroll streams
    for (int stream = 0; stream < streams; ++stream) [[maybe_unused]]
      Vector value = vectors[stream * length + index];
  return length * streams * sizeof(Vector);
}

double copy(std::span<std::byte> memory) {
  size_t half = memory.size() / 128 * 64;
  std::memcpy(memory.data() + half, memory.data(), half);
  return 2.0 * half;
}

using Floats4 [[gnu::vector_size(16)]] = float;

struct Loops {
  Loop multiplyAdd, read;
};

#ifdef __x86_64__
using Floats8 [[gnu::vector_size(32)]] = float;
using Floats16 [[gnu::vector_size(64)]] = float;

[[gnu::target("avx512f")]] double multiplyAddAvx512(std::span<std::byte>) { return multiplyAdd<Floats16>(); }
[[gnu::target("avx2,fma")]] double multiplyAddAvx2(std::span<std::byte>) { return multiplyAdd<Floats8>(); }
[[gnu::target("avx512f")]] double readAvx512(std::span<std::byte> memory) { return read<Floats16>(memory); }
[[gnu::target("avx2")]] double readAvx2(std::span<std::byte> memory) { return read<Floats8>(memory); }

Loops widestLoops() {
  if (__builtin_cpu_supports("avx512f")) return {multiplyAddAvx512, readAvx512};
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return {multiplyAddAvx2, readAvx2};
  return {[](std::span<std::byte>) { return multiplyAdd<Floats4>(); }, read<Floats4>};
}
#else
/// A Neoverse core has as many lanes for NEON as for SVE.
Loops widestLoops() {
  return {[](std::span<std::byte>) { return multiplyAdd<Floats4, 24>(); }, read<Floats4>};
}
#endif

void moveTo(int processor) {
  cpu_set_t only{};
  CPU_SET(processor, &only);
  sched_setaffinity(0, sizeof only, &only);
}

/// The best rate of `loop` on all processors at once, with `bytes` of memory shared out among them.
double peakRate(Loop loop, size_t bytes) {
  std::vector<int> processors = allowedProcessors();
  size_t share = bytes / processors.size(), reserved = (share / hugePage + 1) * hugePage;
  std::unique_ptr<std::byte, decltype(&std::free)> memory(
      static_cast<std::byte *>(std::aligned_alloc(hugePage, reserved * processors.size())), std::free);
  if (!memory) throw std::bad_alloc();
  madvise(memory.get(), reserved * processors.size(), MADV_HUGEPAGE);

  std::vector<double> done(processors.size());
  Clock::time_point start = Clock::now();
  double best = 0;
  std::barrier roundEnd(std::ssize(processors), [&]() noexcept {
    double seconds = std::chrono::duration<double>(Clock::now() - start).count();
    best = std::max(best, std::reduce(done.begin(), done.end()) / seconds);
    start = Clock::now();
  });
  auto work = [&](size_t thread) {
    moveTo(processors[thread]);
    // The first touch puts the pages on this thread's NUMA node.
    std::span own(memory.get() + thread * reserved, share);
    std::ranges::fill(own, std::byte{1});
    roundEnd.arrive_and_wait();
    for (int round = 0; round < rounds; ++round) {
      double amount = 0;
      do amount += loop(own);
      while (Clock::now() < start + roundTime);
      done[thread] = amount;
      roundEnd.arrive_and_wait();
    }
  };
  std::vector<std::thread> threads(processors.size());
  for (size_t thread = 0; thread < threads.size(); ++thread) threads[thread] = std::thread(work, thread);
  for (std::thread &thread : threads) thread.join();
  return best;
}

} // namespace

std::string processorName() { return processor::identify().name; }

std::vector<int> allowedProcessors() {
  cpu_set_t allowed{};
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot list the processors");
  std::vector<int> processors;
  for (int processor = 0; processor < CPU_SETSIZE; ++processor)
    if (CPU_ISSET(processor, &allowed)) processors.push_back(processor);
  return processors;
}

double measureFmaPeak() { return peakRate(widestLoops().multiplyAdd, 0); }

double measureMemoryPeak(size_t bytes) { return std::max(peakRate(widestLoops().read, bytes), peakRate(copy, bytes)); }

} // namespace weft::bench
