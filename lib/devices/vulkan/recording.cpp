#include "devices/vulkan/recording.h"

#include "devices/vulkan/code.h"

#include <cstring>

namespace weft::vulkan {
namespace {

constexpr uint64_t uploadBlockBytes = 64 << 10;

/// A fill with a long pattern starts from this many bytes, and doubles them.
constexpr uint64_t patternSeedBytes = 4096;

constexpr size_t rowsInOneCopy = 4096;

} // namespace

Recording::Recording(const Gpu &gpu, VkCommandBufferLevel level)
    : gpu_(gpu), level_(level),
      pool_(create("create a command pool", gpu.device.get(), api().vkCreateCommandPool, api().vkDestroyCommandPool,
                   VkCommandPoolCreateInfo{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                           .queueFamilyIndex = gpu.adapter.queueFamily})) {
  const VkCommandBufferAllocateInfo description{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, pool_.get(),
                                                level, 1};
  check(api().vkAllocateCommandBuffers(gpu.device.get(), &description, &commands_), "create a command buffer");
}

void Recording::begin() {
  while (blocks_.size() > 1) blocks_.pop_back();
  usedBytes_ = 0;
  check(api().vkResetCommandPool(gpu_.device.get(), pool_.get(), 0), "reset a command buffer");
  const VkCommandBufferInheritanceInfo nothing{VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO};
  const VkCommandBufferBeginInfo description{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr,
                                             level_ == VK_COMMAND_BUFFER_LEVEL_PRIMARY
                                                 ? VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT
                                                 : VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT,
                                             &nothing};
  check(api().vkBeginCommandBuffer(commands_, &description), "begin a command buffer");
}

void Recording::end() { check(api().vkEndCommandBuffer(commands_), "record a command buffer"); }

void Recording::barrier() {
  constexpr VkPipelineStageFlags stages = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
  constexpr VkMemoryBarrier everything{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_MEMORY_WRITE_BIT,
                                       VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
  api().vkCmdPipelineBarrier(commands_, stages, stages | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &everything, 0, nullptr, 0,
                             nullptr);
}

void Recording::add(const driver::Command &command, uint64_t printRecords) {
  if (std::holds_alternative<driver::Marker>(command)) return;
  if (const auto *launch = std::get_if<driver::Launch>(&command)) {
    static_cast<const Code *>(launch->code)->record(*launch, *this, printRecords);
  } else if (const auto *transfer = std::get_if<driver::Copy>(&command)) {
    copy(transfer->source, transfer->target);
  } else if (const auto *replay = std::get_if<driver::Replay>(&command)) {
    VkCommandBuffer recorded = static_cast<const Graph *>(replay->graph)->recording.commands();
    api().vkCmdExecuteCommands(commands_, 1, &recorded);
  } else {
    fill(std::get<driver::Fill>(command));
  }
  barrier();
}

driver::Endpoint Recording::upload(std::span<const std::byte> bytes) {
  if (blocks_.empty() || usedBytes_ + bytes.size() > uploadBlockBytes) {
    blocks_.emplace_back(gpu_.allocator, Memory::Place::Upload, std::max(uploadBlockBytes, bytes.size()));
    usedBytes_ = 0;
  }
  std::memcpy(blocks_.back().host() + usedBytes_, bytes.data(), bytes.size());
  const uint64_t start = std::exchange(usedBytes_, roundUp(usedBytes_ + bytes.size(), abi::alignment));
  return {&blocks_.back(), Region::linear(start, bytes.size())};
}

void Recording::copy(const driver::Endpoint &source, const driver::Endpoint &target) {
  Region from = source.region.shifted(memoryOf(source).offset()), to = target.region.shifted(memoryOf(target).offset());
  mergeAxes(from, to);
  std::vector<VkBufferCopy> rows;
  for (uint64_t row = 0; row < to.rowCount() && to.extent[0]; ++row) {
    rows.push_back({from.rowStart(row), to.rowStart(row), to.extent[0]});
    if (rows.size() < rowsInOneCopy && row + 1 < to.rowCount()) continue;
    api().vkCmdCopyBuffer(commands_, memoryOf(source).buffer(), memoryOf(target).buffer(), rows.size(), rows.data());
    rows.clear();
  }
}

void Recording::fill(const driver::Fill &fill) {
  const Memory &memory = memoryOf(fill.target);
  Region region = fill.target.region, same = region;
  mergeAxes(region, same);
  const uint64_t length = region.extent[0];
  std::vector<std::byte> seed(std::clamp<uint64_t>(length, 4, patternSeedBytes));
  for (size_t index = 0; index < seed.size(); ++index) seed[index] = fill.pattern[index % fill.patternSize];
  auto firstRow = [&](uint64_t start, uint64_t size) {
    return driver::Endpoint{&memory, Region::linear(region.start + start, size)};
  };

  if (fill.period() <= 4 && (memory.offset() + region.start) % 4 == 0 && length % 4 == 0 && length) {
    uint32_t word = 0;
    std::memcpy(&word, seed.data(), sizeof word);
    api().vkCmdFillBuffer(commands_, memory.buffer(), memory.offset() + region.start, length, word);
  } else {
    seed.resize(std::min<uint64_t>(length, seed.size()));
    copy(upload(seed), firstRow(0, seed.size()));
    for (uint64_t done = seed.size(); done < length; done *= 2) {
      barrier();
      copy(firstRow(0, std::min(done, length - done)), firstRow(done, std::min(done, length - done)));
    }
  }
  // The other rows of the first slice, and then the other slices.
  for (size_t axis : {1, 2}) {
    Region rest = region.shifted(axis == 1 ? region.rowPitch : region.slicePitch);
    if (--rest.extent[axis] == 0) continue;
    if (axis == 1) rest.extent[2] = 1;
    barrier();
    copy({&memory, {region.start, rest.extent}}, {&memory, rest});
  }
}

Graph::Graph(const Gpu &gpu, std::span<const driver::Node> nodes) : recording(gpu, VK_COMMAND_BUFFER_LEVEL_SECONDARY) {
  recording.begin();
  for (const driver::Node &node : nodes) recording.add(*node.command);
  recording.end();
}

} // namespace weft::vulkan
