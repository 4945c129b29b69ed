#include "devices/level0/commands.h"

#include "devices/common/host_transfers.h"
#include "devices/level0/code.h"

#include <bit>

namespace weft::level0 {
namespace {

void *rowOf(const Region &region, uint64_t row) { return std::bit_cast<void *>(region.rowStart(row)); }

void appendCopy(ze_command_list_handle_t list, Region source, Region target) {
  if (volume(source.extent) == 0) return;
  mergeAxes(source, target);
  const auto [rowBytes, rows, slices] = source.extent;
  // Regions have 32-bit sizes.
  if (rows == 1 || std::max(source.rowPitch, target.rowPitch) * rows > UINT32_MAX) {
    for (uint64_t row = 0; row < source.rowCount(); ++row)
      check(api().zeCommandListAppendMemoryCopy(list, rowOf(target, row), rowOf(source, row), rowBytes, nullptr, 0,
                                                nullptr),
            "copy");
    return;
  }
  // A depth of zero makes it two-dimensional.
  ze_copy_region_t slice{.width = static_cast<uint32_t>(rowBytes), .height = static_cast<uint32_t>(rows)};
  for (uint64_t row = 0; row < source.rowCount(); row += rows)
    check(api().zeCommandListAppendMemoryCopyRegion(list, rowOf(target, row), &slice, target.rowPitch, 0,
                                                    rowOf(source, row), &slice, source.rowPitch, 0, nullptr, 0,
                                                    nullptr),
          "copy rows");
}

void appendFill(ze_command_list_handle_t list, const driver::Fill &fill) {
  Region target = fill.target.addressed(), same = target;
  if (volume(target.extent) == 0) return;
  mergeAxes(target, same);
  for (uint64_t row = 0; row < target.rowCount(); ++row)
    check(api().zeCommandListAppendMemoryFill(list, rowOf(target, row), fill.pattern.data(), fill.period(),
                                              target.extent[0], nullptr, 0, nullptr),
          "fill memory on the GPU");
}

} // namespace

ze_command_queue_desc_t describeQueue(const Gpu &gpu) {
  return {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
          .ordinal = gpu.queueGroup,
          .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS};
}

void appendBarrier(ze_command_list_handle_t list, ze_event_handle_t signal, std::span<ze_event_handle_t> waits) {
  check(api().zeCommandListAppendBarrier(list, signal, waits.size(), waits.empty() ? nullptr : waits.data()),
        "order commands on the GPU");
}

void append(const Destination &to, const driver::Command &command, ze_event_handle_t signal) {
  ze_command_list_handle_t list = to.list;
  if (const auto *launch = std::get_if<driver::Launch>(&command)) {
    const auto &code = *static_cast<const Code *>(launch->code);
    return code.append(list, *launch, to.textures.fill(list, code.sampledImages(*launch), to.used), signal);
  }
  if (const auto *copy = std::get_if<driver::Copy>(&command))
    appendCopy(list, copy->source.addressed(), copy->target.addressed());
  if (const auto *fill = std::get_if<driver::Fill>(&command)) appendFill(list, *fill);
  if (signal) appendBarrier(list, signal);
}

bool involvesHost(const driver::Command &command) {
  const auto *copy = std::get_if<driver::Copy>(&command);
  return copy ? isOnHost(copy->source) || isOnHost(copy->target) : driver::isForHost(command);
}

Graph::Graph(const Gpu &gpu, std::span<const driver::Node> nodes) {
  ze_command_list_desc_t list{.stype = ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC, .commandQueueGroupOrdinal = gpu.queueGroup};
  list_ = create<OwnedList>("create a command list", api().zeCommandListCreate, gpu.context, gpu.device, &list);
  Textures textures(gpu);
  size_t finished = 0;
  for (size_t index = 0; index < nodes.size(); ++index) {
    if (std::ranges::any_of(nodes[index].waits, [&](uint32_t earlier) { return earlier >= finished; })) {
      appendBarrier(list_.get(), nullptr);
      finished = index;
    }
    append({list_.get(), textures, textures_}, *nodes[index].command, nullptr);
  }
  check(api().zeCommandListClose(list_.get()), "finish a command list");
  ze_command_queue_desc_t queue = describeQueue(gpu);
  queue_ = create<decltype(queue_)>("create a queue", api().zeCommandQueueCreate, gpu.context, gpu.device, &queue);
}

void Graph::run() const {
  std::lock_guard lock(mutex_);
  ze_command_list_handle_t list = list_.get();
  check(api().zeCommandQueueExecuteCommandLists(queue_.get(), 1, &list, nullptr), "start a command list");
  check(api().zeCommandQueueSynchronize(queue_.get(), UINT64_MAX), "finish a command list");
}

} // namespace weft::level0
