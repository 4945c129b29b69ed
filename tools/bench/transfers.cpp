#include "bench/opencl.h"
#include "bench/rates.h"

#include <cstring>

namespace weft::bench {
namespace {

enum class Direction { Write, Read, Copy };

struct Transfer {
  const char *name;
  Direction direction;
  bool isPinned;
};

Measurement measureTransfer(const cl::Device &device, const Transfer &transfer, size_t bytes, const Effort &effort) {
  cl::Context context(device);
  cl::CommandQueue queue(context);
  cl::Buffer first(context, 0, bytes), second(context, 0, bytes), pinned(context, CL_MEM_ALLOC_HOST_PTR, bytes);
  const std::vector<uint32_t> sent = Random().integers<uint32_t>(static_cast<int>(bytes / sizeof(uint32_t)));
  Bytes ordinary(bytes);
  void *host = transfer.isPinned ? queue.enqueueMapBuffer(pinned, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes)
                                 : ordinary.data();
  auto move = [&](Direction direction) {
    return secondsFor([&] {
      if (direction == Direction::Write) queue.enqueueWriteBuffer(first, CL_FALSE, 0, bytes, host);
      if (direction == Direction::Copy) queue.enqueueCopyBuffer(first, second, 0, 0, bytes);
      if (direction == Direction::Read) queue.enqueueReadBuffer(second, CL_FALSE, 0, bytes, host);
      queue.finish();
    });
  };
  std::memcpy(host, sent.data(), bytes);
  move(Direction::Write);
  move(Direction::Copy);
  std::memset(host, 0, bytes);
  move(Direction::Read);
  if (std::memcmp(host, sent.data(), bytes) != 0) return {Outcome::Wrong, "the bytes came back changed"};
  return {.run = effort.checkOnly ? 0 : medianOf([&] { return move(transfer.direction); }, effort.steadySeconds)};
}

} // namespace

std::vector<Row> measureTransfers(const std::vector<Platform> &platforms, const Effort &effort) {
  const size_t bytes = effort.checkOnly ? 1 << 20 : 64 << 20;
  std::vector<Row> rows;
  for (const Transfer &transfer : {Transfer{"write", Direction::Write, false},
                                   {"read", Direction::Read, false},
                                   {"write, pinned", Direction::Write, true},
                                   {"read, pinned", Direction::Read, true},
                                   {"copy", Direction::Copy, false}}) {
    Row &row = rows.emplace_back(Row{.kernel = transfer.name, .bytes = static_cast<double>(bytes)});
    for (const Platform &platform : platforms)
      row.measurements.push_back(measureInChild(platform, effort, [&](const cl::Device &device) {
        return measureTransfer(device, transfer, bytes, effort);
      }));
  }
  return rows;
}

} // namespace weft::bench
