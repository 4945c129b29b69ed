#include "devices/proxy/queue.h"

#include "devices/common/host_transfers.h"
#include "devices/proxy/memory.h"
#include "devices/proxy/program.h"

#include <bit>

namespace weft::proxy {
namespace {

void *hostPointer(const driver::Endpoint &endpoint) { return std::bit_cast<void *>(endpoint.region.start); }

void enqueueRun(const cl_icd_dispatch &api, Steps &steps, const driver::Endpoint &source,
                const driver::Endpoint &target) {
  const uint64_t from = source.region.start, to = target.region.start, size = source.region.extent[0];
  if (isOnHost(source))
    steps.add("write a buffer", api.clEnqueueWriteBuffer, memoryOf(target).buffer(), CL_FALSE, to, size,
              hostPointer(source));
  else if (isOnHost(target))
    steps.add("read a buffer", api.clEnqueueReadBuffer, memoryOf(source).buffer(), CL_FALSE, from, size,
              hostPointer(target));
  else
    steps.add("copy a buffer", api.clEnqueueCopyBuffer, memoryOf(source).buffer(), memoryOf(target).buffer(), from, to,
              size);
}

/// A slice pitch of zero leaves it to the driver, which would refuse one that is not a multiple of the row pitch.
void enqueueBox(const cl_icd_dispatch &api, Steps &steps, const driver::Endpoint &source,
                const driver::Endpoint &target) {
  const Region &from = source.region, &to = target.region;
  auto slicePitch = [](const Region &region) { return region.extent[2] > 1 ? region.slicePitch : 0; };
  auto origin = [](const Region &region) {
    return Extent{region.start % region.rowPitch, region.start / region.rowPitch};
  };
  constexpr Extent zeros{};
  if (isOnHost(source))
    steps.add("write rows", api.clEnqueueWriteBufferRect, memoryOf(target).buffer(), CL_FALSE, origin(to).data(),
              zeros.data(), to.extent.data(), to.rowPitch, slicePitch(to), from.rowPitch, slicePitch(from),
              hostPointer(source));
  else if (isOnHost(target))
    steps.add("read rows", api.clEnqueueReadBufferRect, memoryOf(source).buffer(), CL_FALSE, origin(from).data(),
              zeros.data(), to.extent.data(), from.rowPitch, slicePitch(from), to.rowPitch, slicePitch(to),
              hostPointer(target));
  else
    steps.add("copy rows", api.clEnqueueCopyBufferRect, memoryOf(source).buffer(), memoryOf(target).buffer(),
              origin(from).data(), origin(to).data(), to.extent.data(), from.rowPitch, slicePitch(from), to.rowPitch,
              slicePitch(to));
}

void enqueueFill(const cl_icd_dispatch &api, Steps &steps, const driver::Fill &fill) {
  Region rows = fill.target.region, same = rows;
  if (volume(rows.extent) == 0) return;
  mergeAxes(rows, same);
  for (uint64_t row = 0; row < rows.rowCount(); ++row)
    steps.add("fill a buffer", api.clEnqueueFillBuffer, memoryOf(fill.target).buffer(), fill.pattern.data(),
              fill.period(), rows.rowStart(row), rows.extent[0]);
}

class Queue final : public driver::GpuQueue {
public:
  explicit Queue(const Vendor &vendor)
      : vendor_(vendor),
        queue_(vendor.create("create a queue", vendor.api.clReleaseCommandQueue, vendor.api.clCreateCommandQueue,
                             vendor.context, vendor.device, CL_QUEUE_PROFILING_ENABLE)) {}

  bool needsHost(const driver::Command &command) const override { return driver::isForHost(command); }

  std::unique_ptr<driver::Issued> issue(const driver::Command &command, Waits waits, driver::Report report) override {
    auto steps = std::make_unique<Steps>(vendor_, queue_, report == driver::Report::Timed);
    for (const auto &earlier : waits) steps->follow(static_cast<const Steps &>(*earlier).end());
    if (const auto *copy = std::get_if<driver::Copy>(&command)) enqueueCopy(vendor_, *steps, *copy);
    if (const auto *fill = std::get_if<driver::Fill>(&command)) enqueueFill(vendor_.api, *steps, *fill);
    if (const auto *launch = std::get_if<driver::Launch>(&command))
      static_cast<const Code *>(launch->code)->enqueue(*steps, *launch);
    if (steps->isEmpty()) steps->add("set a marker", vendor_.api.clEnqueueMarkerWithWaitList);
    return steps;
  }

  /// A failure shows again when the commands are awaited.
  void flush() noexcept override { vendor_.api.clFlush(queue_.get()); }
  void drain() override { vendor_.check(vendor_.api.clFinish(queue_.get()), "finish a queue"); }

  const char *runWithHost(const driver::Command &command) override {
    driver::runOnHost(command);
    return nullptr;
  }

private:
  const Vendor &vendor_;
  const Handle<cl_command_queue> queue_;
};

} // namespace

std::unique_ptr<driver::GpuQueue> createQueue(const Vendor &vendor) { return std::make_unique<Queue>(vendor); }

void enqueueCopy(const Vendor &vendor, Steps &steps, driver::Copy copy) {
  Region &from = copy.source.region, &to = copy.target.region;
  if (volume(to.extent) == 0) return;
  mergeAxes(from, to);
  const auto [width, height, depth] = to.extent;
  // OpenCL wants the same pitches within one buffer, which two parts of it need not have.
  const bool isByRows = height == 1 || (copy.source.memory == copy.target.memory &&
                                        (from.rowPitch != to.rowPitch || from.slicePitch != to.slicePitch));
  const bool isBySlices = isByRows || from.slicePitch % from.rowPitch || to.slicePitch % to.rowPitch;
  const Extent part{width, isByRows ? 1 : height, isBySlices ? 1 : depth};
  for (uint64_t row = 0; row < to.rowCount(); row += part[1] * part[2]) {
    auto partOf = [&](const driver::Endpoint &whole) {
      const Region &region = whole.region;
      return driver::Endpoint{whole.memory, {region.rowStart(row), part, region.rowPitch, region.slicePitch}};
    };
    (isByRows ? enqueueRun : enqueueBox)(vendor.api, steps, partOf(copy.source), partOf(copy.target));
  }
}

} // namespace weft::proxy
