#include "tensor/operations/primitives.h"

namespace weft::tensor::detail {
namespace {

/// Each work-item goes through a chunk in order. A CPU gets a few long ones, each in a group of its own, which keeps a
/// compiler from putting them side by side in a vector.
constexpr std::string_view chunkMacros = R"(
#if ALONE
#define CHUNK get_group_id(0)
#else
#define CHUNK get_global_id(0)
#endif
#define CHUNKS get_global_size(0)
#define EACH for (long i = CHUNK * length, end = min(i + length, count); i < end; i++)
)";

constexpr std::string_view totalsKernel = R"(
kernel void chunk_totals(long count, long length, global const A *values, global long *totals) {
  long sum = 0;
  EACH sum += values[i];
  totals[CHUNK] = sum;
})";

constexpr std::string_view sumsKernel = R"(
kernel void prefix_sums(long count, long length, global const A *values, global const long *before, global C *sums) {
  long sum = before[CHUNK];
  EACH {
    sums[i] = sum;
    sum += values[i];
  }
  if (CHUNK == CHUNKS - 1) sums[count] = sum;
})";

constexpr std::string_view compactKernel = R"(
kernel void compact(long count, long length, global const uchar *mask, global const long *before, global C *positions) {
  positions += before[CHUNK];
  EACH if (mask[i]) *positions++ = i;
})";

constexpr std::string_view digitsKernel = R"(
kernel void count_digits(long count, long length, global const long *keys, long shift, long radix, global int *counts) {
  int own[RADIX];
  for (int digit = 0; digit < radix; digit++) own[digit] = 0;
  EACH own[keys[i] >> shift & radix - 1]++;
  for (int digit = 0; digit < radix; digit++) counts[digit * CHUNKS + CHUNK] = own[digit];
})";

constexpr std::string_view distributeKernel = R"(
kernel void distribute_digits(long count, long length, global const long *keys, global const int *order, long shift, long radix,
                global const int *starts, global long *newKeys, global int *newOrder) {
  int next[RADIX];
  for (int digit = 0; digit < radix; digit++) next[digit] = starts[digit * CHUNKS + CHUNK];
  EACH {
    long key = keys[i];
    int place = next[key >> shift & radix - 1]++;
    newKeys[place] = key;
    newOrder[place] = order[i];
  }
})";

constexpr std::string_view boundariesKernel = R"(
kernel void run_boundaries(global const long *keys, global uchar *starts) {
  size_t i = get_global_id(0);
  starts[i] = i == 0 || i == get_global_size(0) - 1 || keys[i] != keys[i - 1];
})";

constexpr std::string_view startsKernel = R"(
kernel void key_starts(global const A *keys, long limit, global B *starts) {
  size_t i = get_global_id(0);
  long last = i == get_global_size(0) - 1 ? limit : keys[i];
  for (long key = i ? keys[i - 1] + 1 : 0; key <= last; key++) starts[key] = i;
})";

/// Every work-item takes the same number of steps.
constexpr std::string_view searchKernel = R"(
kernel void find_keys(global const A *keys, global const B *queries, long count, global int *found) {
  long query = queries[get_global_id(0)];
  int first = 0;
  for (int left = count; left > 1; left -= left / 2) first += keys[first + left / 2 - 1] < query ? left / 2 : 0;
  found[get_global_id(0)] = count && keys[first] == query ? first : -1;
})";

class Chunks {
public:
  explicit Chunks(const Tensor &vector) : device_(vector.device().state()), elements_(vector.numel()) {
    auto threads = static_cast<int64_t>(device_.computeUnits);
    length_ = device_.isCpu ? std::max<int64_t>(divideUp(elements_, 2 * threads), 4096) : 64;
  }

  int64_t count() const { return std::max<int64_t>(divideUp(elements_, length_), 1); }

  /// A digit's counters and the lines that it writes must stay in a CPU's cache, and in a GPU's registers.
  int digitBits() const { return device_.isCpu ? 10 : 4; }

  void run(std::string_view kernel, std::vector<Operand> arguments) const {
    arguments.insert(arguments.begin(), {elements_, length_});
    runWritten(
        {std::string(chunkMacros).append(kernel), {}, {{"ALONE", {device_.isCpu}}, {"RADIX", {1 << digitBits()}}}},
        {count()}, arguments, device_.isCpu ? Shape{1} : Shape());
  }

  Tensor totals(const Tensor &values) const {
    Tensor totals = values.new_empty({count()}, {DType::Int64});
    run(totalsKernel, {values, totals});
    return totals;
  }

private:
  const DeviceState &device_;
  int64_t elements_, length_;
};

} // namespace

Tensor prefixSums(const Tensor &counts, DType dtype) {
  Chunks chunks(counts);
  Tensor values = packed(counts), sums = counts.new_empty({counts.numel() + 1}, {dtype});
  Tensor before =
      chunks.count() > 1 ? prefixSums(chunks.totals(values), DType::Int64) : counts.new_zeros({1}, {DType::Int64});
  chunks.run(sumsKernel, {values, before, sums});
  return sums;
}

Tensor compact(const Tensor &mask, DType dtype) {
  Chunks chunks(mask);
  Tensor flags = packed(mask), before = prefixSums(chunks.totals(flags), DType::Int64);
  auto count = before[-1].item<int64_t>();
  Tensor positions = mask.new_empty({count}, {dtype});
  chunks.run(compactKernel, {flags, before, positions});
  return positions;
}

/// By digits, from the lowest.
Sorted sortKeys(const Tensor &keys, int64_t limit) {
  require(keys.numel() <= maxStored, "a sparse operation cannot sort {} values", keys.numel());
  Chunks chunks(keys);
  Sorted sorted{packed(keys), positions({keys.numel()}, keys.device()).to(DType::Int32)};
  const int bits = std::bit_width(static_cast<uint64_t>(std::max<int64_t>(limit, 2) - 1));
  const int64_t step = divideUp(bits, divideUp(bits, chunks.digitBits())), radix = 1 << step;
  for (int64_t shift = 0; shift < bits; shift += step) {
    Tensor counts = sorted.order.new_empty({radix * chunks.count()});
    chunks.run(digitsKernel, {sorted.keys, shift, radix, counts});
    Sorted next{empty_like(sorted.keys), empty_like(sorted.order)};
    chunks.run(distributeKernel,
               {sorted.keys, sorted.order, shift, radix, prefixSums(counts, DType::Int32), next.keys, next.order});
    sorted = std::move(next);
  }
  return sorted;
}

Tensor runStarts(const Tensor &sorted) {
  Tensor isStart = sorted.new_empty({sorted.numel() + 1}, {DType::Bool});
  runWritten({std::string(boundariesKernel)}, isStart.sizes(), {sorted, isStart});
  return compact(isStart, DType::Int32);
}

Tensor distinctKeys(const Tensor &keys, int64_t limit) {
  Tensor sorted = sortKeys(keys, limit).keys;
  return take(sorted, runStarts(sorted).slice(0, 0, -1));
}

Tensor keyStarts(const Tensor &sorted, int64_t limit, DType dtype) {
  Tensor starts = sorted.new_empty({limit + 1}, {dtype});
  runWritten({std::string(startsKernel)}, {sorted.numel() + 1}, {sorted, limit, starts});
  return starts;
}

Tensor findKeys(const Tensor &sorted, const Tensor &queries) {
  Tensor found = queries.new_empty(queries.sizes(), {DType::Int32});
  runWritten({std::string(searchKernel)}, {queries.numel()}, {sorted, queries, sorted.numel(), found});
  return found;
}

} // namespace weft::tensor::detail
