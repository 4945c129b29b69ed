#pragma once

#include "devices/common/compiled_program.h"
#include "devices/vulkan/timeline.h"

namespace weft::vulkan {

class Program final : public driver::CompiledProgram {
public:
  /// Throws CL_BUILD_PROGRAM_FAILURE if a kernel cannot be a shader.
  Program(driver::Device &device, const Gpu &gpu, Timeline &timeline, std::shared_ptr<const Module> module,
          std::span<const StoredCode> stored);

  const driver::Code &prepare(size_t kernel, driver::Launch &launch) override;
  driver::KernelShape shape(size_t kernel) const override;

private:
  std::unique_ptr<driver::Version> load(const KernelInfo &kernel, const Specialization &specialization) override;
  void runNow(const driver::Command &command) override { timeline_.issue(command)->await(); }

  const Gpu &gpu_;
  Timeline &timeline_;
};

} // namespace weft::vulkan
