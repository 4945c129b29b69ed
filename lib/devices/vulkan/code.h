#pragma once

#include "devices/common/compiled_program.h"
#include "devices/vulkan/recording.h"

namespace weft::vulkan {

/// One version of a kernel: a shader, its constants, and a pipeline for each local size and amount of local memory.
class Code final : public driver::Code, public driver::Version {
public:
  Code(const Gpu &gpu, const KernelInfo &kernel, KernelCode code, uint64_t globals);

  /// Makes the pipelines that the launch needs.
  const driver::Code &choose(const driver::Launch &launch) override;

  void record(const driver::Launch &launch, Recording &recording, uint64_t printRecords) const;

  bool prints() const { return prints_; }
  /// Null unless the address is among the constants.
  const char *stringAt(uint64_t address) const;

private:
  using Shape = std::array<uint32_t, 4>; ///< The specialisation constants.

  uint64_t localBytesFor(const driver::Launch &launch) const;
  Shape shapeOf(const driver::Launch &launch, const Extent &groupSize) const;
  Owned<VkPipeline> createPipeline(const Shape &shape) const;

  const Gpu &gpu_;
  const KernelCode code_;
  const uint64_t globals_;
  const bool prints_;
  const Owned<VkShaderModule> module_;
  std::optional<Memory> constants_;
  mutable std::mutex mutex_;
  std::map<Shape, Owned<VkPipeline>> pipelines_;
};

} // namespace weft::vulkan
