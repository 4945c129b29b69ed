#include "devices/vulkan/queue.h"

#include "binary/gpu_abi.h"
#include "devices/common/host_transfers.h"
#include "devices/common/print_records.h"
#include "devices/vulkan/code.h"

namespace weft::vulkan {
namespace {

/// Of each half of the staging buffer.
constexpr uint64_t stagedBytes = 4 << 20;

/// The same bytes in the host's memory, if they are there.
std::optional<Region> onHost(const driver::Endpoint &endpoint) {
  if (isOnHost(endpoint)) return endpoint.region;
  const auto start = reinterpret_cast<uintptr_t>(memoryOf(endpoint).host());
  return start ? std::optional(endpoint.region.shifted(start)) : std::nullopt;
}

class Queue final : public driver::GpuQueue {
public:
  Queue(const Gpu &gpu, Timeline &timeline) : gpu_(gpu), timeline_(timeline) {}

  bool needsHost(const driver::Command &command) const override { return involvesHost(command); }

  std::unique_ptr<driver::Issued> issue(const driver::Command &command, Waits, driver::Report report) override {
    return timeline_.issue(command, report == driver::Report::Timed);
  }

  void flush() noexcept override { timeline_.flush(); }
  void drain() override { timeline_.drain(); }

  const char *runWithHost(const driver::Command &command) override {
    if (const auto *launch = std::get_if<driver::Launch>(&command))
      return print(command, *static_cast<const Code *>(launch->code)) ? nullptr : driver::lostPrintRecords;
    if (driver::isForHost(command)) return driver::runOnHost(command), nullptr;
    const auto &copy = std::get<driver::Copy>(command);
    if (const auto source = onHost(copy.source), target = onHost(copy.target); source && target)
      driver::copyOnHost(*source, *target, {0, volume(target->extent)});
    else
      stage(copy);
    return nullptr;
  }

private:
  /// The GPU works on one half of the staging buffer while the host works on the other.
  void stage(const driver::Copy &copy) {
    if (!staging_) staging_.emplace(gpu_.allocator, Memory::Place::Download, 2 * stagedBytes);
    const bool isUpload = isOnHost(copy.source);
    const driver::Endpoint &device = isUpload ? copy.target : copy.source;
    Region far = device.region, near = (isUpload ? copy.source : copy.target).region;
    mergeAxes(far, near);
    struct Half {
      std::unique_ptr<driver::Issued> pending;
      Region staged, host;
    };
    std::array<Half, 2> halves;
    auto finish = [&](Half &half) {
      if (!half.pending) return;
      std::exchange(half.pending, nullptr)->await();
      if (!isUpload) driver::copyOnHost(half.staged, half.host, {0, volume(half.host.extent)});
    };
    const uint64_t width = std::min(far.extent[0], stagedBytes);
    for (uint64_t row = 0, turn = 0, rows = 0; row < far.rowCount() && width; row += rows) {
      rows = std::min(stagedBytes / width, far.extent[1] - row % far.extent[1]);
      for (uint64_t column = 0; column < far.extent[0]; column += width, turn ^= 1) {
        const Extent extent{std::min(width, far.extent[0] - column), rows, 1};
        auto part = [&](const Region &whole) {
          return Region{whole.rowStart(row) + column, extent, whole.rowPitch, whole.slicePitch};
        };
        const driver::Endpoint staged{&*staging_, Region::dense(turn * stagedBytes, extent)},
            own{device.memory, part(far)};
        Half &half = halves[turn];
        finish(half);
        half.staged = *onHost(staged), half.host = part(near);
        if (isUpload) driver::copyOnHost(half.host, half.staged, {0, volume(extent)});
        half.pending = timeline_.issue(isUpload ? driver::Copy{staged, own} : driver::Copy{own, staged});
        timeline_.flush();
      }
    }
    for (Half &half : halves) finish(half);
  }

  /// False if some records did not fit.
  bool print(const driver::Command &launch, const Code &code) {
    constexpr uint64_t size = sizeof(uint64_t) + abi::printRecordBytes;
    if (!records_)
      std::fill_n(records_.emplace(gpu_.allocator, Memory::Place::Download, size).host(), size, std::byte());
    timeline_.issue(launch, false, records_->address())->await();
    auto *words = reinterpret_cast<uint64_t *>(records_->host());
    const uint64_t wanted = words[0], used = std::min(wanted, abi::printRecordBytes) / sizeof(uint64_t);
    driver::printRecords({words + 1, used}, [&](uint64_t address) { return code.stringAt(address); });
    std::fill_n(words, 1 + used, 0);
    return wanted <= abi::printRecordBytes;
  }

  const Gpu &gpu_;
  Timeline &timeline_;
  std::optional<Memory> staging_, records_;
};

} // namespace

bool involvesHost(const driver::Command &command) {
  if (const auto *launch = std::get_if<driver::Launch>(&command))
    return static_cast<const Code *>(launch->code)->prints();
  const auto *copy = std::get_if<driver::Copy>(&command);
  return driver::isForHost(command) || (copy && (isOnHost(copy->source) || isOnHost(copy->target)));
}

std::unique_ptr<driver::GpuQueue> createQueue(const Gpu &gpu, Timeline &timeline) {
  return std::make_unique<Queue>(gpu, timeline);
}

} // namespace weft::vulkan
