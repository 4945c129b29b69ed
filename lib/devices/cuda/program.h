#pragma once

#include "devices/common/code_store.h"
#include "devices/common/specialize.h"
#include "devices/cuda/code.h"

namespace weft::cuda {

/// Compiles and loads each kernel when it is first launched, in the versions that its launches call for.
class Program final : public driver::Program {
public:
  Program(Gpu &gpu, std::shared_ptr<const Module> module, std::span<const StoredCode> stored, CudaTarget target);

  const driver::Code &prepare(size_t kernel, driver::Launch &launch) override;
  driver::KernelShape shape(size_t) const override { return {.subGroupSize = abi::warpSize}; }
  size_t maxGroupSize(size_t kernel) override;
  std::vector<StoredCode> storedCode() const override { return code_.all(); }
  std::string log() const override { return code_.log(); }

private:
  struct Versions {
    std::mutex mutex; ///< Held while one is compiled, so that it is compiled once. Other kernels go on.
    std::map<std::pair<Specialization, bool>, Code> loaded;
    driver::VersionBudget budget;
  };

  const Code &version(size_t kernel, Specialization specialization, bool fitsAnyBlock = false);
  Extent chooseLocalSize(const Code &code, const driver::Launch &launch) const;
  void initializeGlobals();

  Gpu &gpu_;
  const uint64_t multiprocessors_;
  driver::CodeStore code_;
  std::vector<Versions> versions_; ///< In the order of the module's kernels.

  std::mutex initializerMutex_;
  std::unique_ptr<driver::Memory> globals_; ///< Set once they have their initial values.
};

} // namespace weft::cuda
