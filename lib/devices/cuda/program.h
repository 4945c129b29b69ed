#pragma once

#include "devices/common/compiled_program.h"
#include "devices/cuda/code.h"

namespace weft::cuda {

class Program final : public driver::CompiledProgram {
public:
  Program(driver::Device &device, Gpu &gpu, std::shared_ptr<const Module> module, std::span<const StoredCode> stored,
          CudaTarget target);

  const driver::Code &prepare(size_t kernel, driver::Launch &launch) override;
  driver::KernelShape shape(size_t) const override { return {.subGroupSize = abi::warpSize}; }
  size_t maxGroupSize(size_t kernel) override;

private:
  std::unique_ptr<driver::Version> load(const KernelInfo &kernel, const Specialization &specialization) override;
  void runNow(const driver::Command &command) override;
  Extent chooseLocalSize(const Code &code, const driver::Launch &launch) const;

  Gpu &gpu_;
  const uint64_t multiprocessors_;
};

} // namespace weft::cuda
