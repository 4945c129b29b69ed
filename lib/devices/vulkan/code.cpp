#include "devices/vulkan/code.h"

#include "binary/vulkan_abi.h"
#include "devices/common/grids.h"

#include <bit>
#include <cstring>

namespace weft::vulkan {
namespace {

Owned<VkShaderModule> createModule(const Gpu &gpu, const Bytes &image) {
  std::vector<uint32_t> words(image.size() / 4);
  std::memcpy(words.data(), image.data(), words.size() * 4);
  return create("load a shader", gpu.device.get(), api().vkCreateShaderModule, api().vkDestroyShaderModule,
                VkShaderModuleCreateInfo{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, words.size() * 4,
                                         words.data()});
}

} // namespace

Code::Code(const Gpu &gpu, const KernelInfo &kernel, KernelCode code, uint64_t globals)
    : gpu_(gpu), code_(std::move(code)), globals_(globals), prints_(kernel.prints),
      module_(createModule(gpu, code_.image)) {
  const Bytes &bytes = code_.shader.constants;
  if (bytes.empty()) return;
  std::byte *copy = constants_.emplace(gpu.allocator, Memory::Place::Upload, bytes.size()).host();
  std::memcpy(copy, bytes.data(), bytes.size());
  for (uint64_t place : code_.shader.relocations) {
    uint64_t pointer = 0;
    std::memcpy(&pointer, &bytes[place], sizeof pointer);
    pointer += constants_->address();
    std::memcpy(copy + place, &pointer, sizeof pointer);
  }
}

const char *Code::stringAt(uint64_t address) const {
  const Bytes &bytes = code_.shader.constants;
  return constants_ && address - constants_->address() < bytes.size() ? &bytes[address - constants_->address()]
                                                                      : nullptr;
}

uint64_t Code::localBytesFor(const driver::Launch &launch) const {
  return roundUp(launch.localBytes, sizeof(uint64_t)) + code_.scratchPerItem * volume(launch.range.local);
}

/// Local memory is rounded up to four sizes for each doubling, so that launches which differ a little share a pipeline.
Code::Shape Code::shapeOf(const driver::Launch &launch, const Extent &groupSize) const {
  const uint64_t needed = std::max<uint64_t>(localBytesFor(launch), 1);
  const uint64_t bytes = std::min<uint64_t>(roundUp(needed, std::max<uint64_t>(std::bit_floor(needed) / 4, 256)),
                                            gpu_.adapter.limits().maxComputeSharedMemorySize);
  Shape shape{};
  std::ranges::copy(groupSize, shape.begin());
  shape[abi::localWordsConstant] = bytes / code_.shader.localWordBytes;
  return shape;
}

Owned<VkPipeline> Code::createPipeline(const Shape &shape) const {
  std::array<VkSpecializationMapEntry, std::tuple_size_v<Shape>> entries{};
  for (uint32_t id = 0; id < entries.size(); ++id) entries[id] = {id, id * 4, 4};
  const VkSpecializationInfo constants{entries.size(), entries.data(), sizeof shape, shape.data()};
  const VkComputePipelineCreateInfo description{.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                                .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                                          .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                                          .module = module_.get(),
                                                          .pName = "main",
                                                          .pSpecializationInfo = &constants},
                                                .layout = gpu_.layout.get()};
  VkDevice device = gpu_.device.get();
  VkPipeline pipeline = nullptr;
  check(api().vkCreateComputePipelines(device, nullptr, 1, &description, nullptr, &pipeline), "compile a shader");
  return {pipeline, [device](VkPipeline old) { api().vkDestroyPipeline(device, old, nullptr); }};
}

const driver::Code &Code::choose(const driver::Launch &launch) {
  const uint32_t limit = gpu_.adapter.limits().maxComputeSharedMemorySize;
  require(localBytesFor(launch) <= limit, CL_OUT_OF_RESOURCES,
          "with its work-group functions the kernel needs {} bytes of local memory, and the limit is {}",
          localBytesFor(launch), limit);
  driver::forEachGrid(launch.range, {overflowed, overflowed, overflowed}, [&](const driver::Grid &grid) {
    const Shape shape = shapeOf(launch, grid.groupSize);
    // Only this method adds any, and one thread at a time calls it.
    if (pipelines_.contains(shape)) return;
    if (!launch.mayBuild) throw driver::NeedsBuild();
    Owned<VkPipeline> pipeline = createPipeline(shape);
    std::lock_guard lock(mutex_);
    pipelines_.emplace(shape, std::move(pipeline));
  });
  return *this;
}

void Code::record(const driver::Launch &launch, Recording &recording, uint64_t printRecords) const {
  constexpr size_t selfWord = offsetof(abi::VulkanLaunch, self) / 4;
  abi::VulkanLaunch header{.range = driver::describeRange(launch.range, globals_, printRecords),
                           .constants = constants_ ? constants_->address() : 0,
                           .fenceWord = gpu_.fenceWord.address(),
                           .exchange = roundUp(launch.localBytes, sizeof(uint64_t))};
  std::vector<uint32_t> block(divideUp(sizeof header + launch.arguments.size(), 4));
  std::memcpy(reinterpret_cast<std::byte *>(block.data()) + sizeof header, launch.arguments.begin(),
              launch.arguments.size());
  const std::vector<uint32_t> &pushedWords = code_.shader.pushedWords;
  VkCommandBuffer commands = recording.commands();
  std::lock_guard lock(mutex_);
  driver::forEachGrid(launch.range, gpu_.adapter.maxGridSize(), [&](const driver::Grid &grid) {
    header.range.firstGroup = grid.firstGroup;
    std::memcpy(block.data(), &header, sizeof header);
    if (std::ranges::count(pushedWords, selfWord)) {
      const uint64_t address = recording.upload(std::as_bytes(std::span(block))).addressed().start;
      std::memcpy(&block[selfWord], &address, sizeof address);
    }
    std::array<uint32_t, abi::pushConstantWords> pushed{};
    std::ranges::transform(pushedWords, pushed.begin(),
                           [&](uint32_t word) { return word < block.size() ? block[word] : 0; });
    api().vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE,
                            pipelines_.at(shapeOf(launch, grid.groupSize)).get());
    api().vkCmdPushConstants(commands, gpu_.layout.get(), VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof pushed, pushed.data());
    api().vkCmdDispatch(commands, grid.groupCount[0], grid.groupCount[1], grid.groupCount[2]);
  });
}

} // namespace weft::vulkan
