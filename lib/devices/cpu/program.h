#pragma once

#include "devices/common/code_store.h"
#include "devices/common/specialize.h"
#include "devices/cpu/tiers.h"
#include "support/host_memory.h"

#include <map>
#include <mutex>

namespace weft::cpu {

/// Compiles each kernel when it is first launched, in the versions that its launches call for.
class Program final : public driver::Program {
public:
  Program(std::shared_ptr<const Module> module, std::span<const StoredCode> stored, CpuTarget target,
          const driver::Capabilities &device);

  const driver::Code &prepare(size_t kernel, driver::Launch &launch) override;
  driver::KernelShape shape(size_t kernel) const override;
  std::vector<StoredCode> storedCode() const override { return code_.all(); }
  std::string log() const override { return code_.log(); }

private:
  struct Versions {
    std::mutex mutex; ///< Held while one is compiled, so that it is compiled once. Other kernels go on.
    std::map<Specialization, Tiers> loaded;
    driver::VersionBudget budget;
  };

  const Code &version(size_t kernel, Specialization specialization, const driver::Launch &launch);
  void initializeGlobals();

  driver::CodeStore code_;
  const uint32_t lanes_;
  const uint32_t threads_;
  const uint64_t maxScratchBytes_;
  const Variant variant_;
  const HostMemory globals_;
  std::vector<Versions> versions_; ///< In the order of the module's kernels.

  std::mutex initializerMutex_;
  std::unique_ptr<Code> initializer_; ///< Set once it has run.
};

} // namespace weft::cpu
