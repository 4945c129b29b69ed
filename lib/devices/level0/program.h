#pragma once

#include "devices/common/code_store.h"
#include "devices/common/specialize.h"
#include "devices/level0/code.h"
#include "devices/level0/memory.h"
#include "devices/level0/queue.h"

namespace weft::level0 {

/// Builds each kernel when it is first launched, in the versions that its launches call for.
class Program final : public driver::Program {
public:
  Program(const Gpu &gpu, EventPools &events, std::shared_ptr<const Module> module, std::span<const StoredCode> stored);

  const driver::Code &prepare(size_t kernel, driver::Launch &launch) override;
  driver::KernelShape shape(size_t kernel) const override;
  size_t maxGroupSize(size_t kernel) override { return version(kernel, {}).maxGroupSize(); }
  std::vector<StoredCode> storedCode() const override { return code_.all(); }
  std::string log() const override { return code_.log(); }

private:
  struct Versions {
    std::map<Specialization, Code> loaded;
    driver::VersionBudget budget;
  };

  Extent chooseLocalSize(size_t kernel, const Extent &global, uint64_t mostItems) const;
  const Code &version(size_t kernel, Specialization specialization);
  void initializeGlobals();

  const Gpu &gpu_;
  EventPools &events_;
  driver::CodeStore code_;

  std::mutex mutex_;                ///< Held while a kernel is built.
  std::vector<Versions> versions_;  ///< In the order of the module's kernels.
  std::unique_ptr<Memory> globals_; ///< Set once they have their initial values.
};

} // namespace weft::level0
