#pragma once

#include "devices/common/compiled_program.h"
#include "devices/level0/code.h"
#include "devices/level0/queue.h"

namespace weft::level0 {

class Program final : public driver::CompiledProgram {
public:
  Program(driver::Device &device, const Gpu &gpu, EventPools &events, std::shared_ptr<const Module> module,
          std::span<const StoredCode> stored)
      : CompiledProgram(device, std::move(module), stored, gpu.target()), gpu_(gpu), events_(events) {}

  const driver::Code &prepare(size_t kernel, driver::Launch &launch) override;
  driver::KernelShape shape(size_t kernel) const override;
  size_t maxGroupSize(size_t kernel) override { return version(kernel, {}, {}).maxGroupSize(); }

private:
  std::unique_ptr<driver::Version> load(const KernelInfo &kernel, const Specialization &specialization) override;
  void runNow(const driver::Command &command) override { Queue(gpu_, events_).run(command); }

  const Code &version(size_t kernel, const Specialization &specialization, const driver::Launch &launch) {
    return static_cast<const Code &>(codeFor(kernel, specialization, launch));
  }
  Extent chooseLocalSize(size_t kernel, const Extent &global, uint64_t mostItems) const;

  const Gpu &gpu_;
  EventPools &events_;
};

} // namespace weft::level0
