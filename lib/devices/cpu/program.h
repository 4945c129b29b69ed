#pragma once

#include "devices/cpu/code.h"
#include "support/host_memory.h"

#include <map>
#include <mutex>
#include <set>

namespace weft::cpu {

/// Compiles each kernel when it is first launched, in the versions that its launches call for.
class Program final : public driver::Program {
public:
  Program(std::shared_ptr<const Module> module, std::span<const StoredCode> stored, CpuTarget target, uint32_t threads);

  const driver::Code &prepare(size_t kernel, driver::Launch &launch) override;
  std::vector<StoredCode> storedCode() const override;
  std::string log() const override;

private:
  struct Versions {
    std::mutex mutex; ///< Held while one is compiled, so that it is compiled once. Other kernels go on.
    std::map<Specialization, Code> loaded;
    std::set<std::array<uint32_t, 3>> localSizes;
    std::set<decltype(Specialization::tags)> tags;
  };

  const Code &version(size_t kernel, Specialization specialization);
  KernelCode generate(const std::string &kernel, const Specialization &specialization);
  void initializeGlobals();

  const std::shared_ptr<const Module> module_;
  const CpuTarget target_;
  const uint32_t threads_;
  const HostMemory globals_;
  std::vector<Versions> versions_; ///< In the order of the module's kernels.

  std::mutex initializerMutex_;
  std::unique_ptr<Code> initializer_; ///< Set once it has run.

  mutable std::mutex recordMutex_;
  std::map<std::pair<std::string, Specialization>, KernelCode> generated_;
  std::string log_;
};

} // namespace weft::cpu
