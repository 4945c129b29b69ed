#pragma once

#include "devices/common/compiled_program.h"

namespace weft::cpu {

class Program final : public driver::CompiledProgram {
public:
  Program(driver::Device &device, std::shared_ptr<const Module> module, std::span<const StoredCode> stored,
          const CpuTarget &target);

  const driver::Code &prepare(size_t kernel, driver::Launch &launch) override;
  driver::KernelShape shape(size_t kernel) const override;
  /// For a kernel that observes its work-group.
  Extent localSize(const driver::Range &range) const;

private:
  std::unique_ptr<driver::Version> load(const KernelInfo &kernel, const Specialization &specialization) override;
  void runNow(const driver::Command &command) override;

  const uint32_t lanes_;
  const uint32_t threads_;
  const uint64_t maxScratchBytes_;
  const Variant variant_;
};

} // namespace weft::cpu
