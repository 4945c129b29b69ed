// The program of each driver whose kernels weftc compiles. It keeps the versions of each kernel, their stored code and
// the program-scope variables. A driver says which version a launch needs, and how compiled code is loaded.
#pragma once

#include "devices/common/code_store.h"
#include "devices/common/specialize.h"
#include "devices/driver.h"

namespace weft::driver {

/// A kernel as it was compiled for one specialisation, loaded on a device. One thread at a time uses it.
class Version {
public:
  virtual ~Version() = default;
  /// The result lives as long as the version.
  virtual const Code &choose(const Launch &launch) = 0;
};

class CompiledProgram : public Program {
public:
  std::vector<StoredCode> storedCode() const final { return store_.all(); }
  std::string log() const final { return store_.log(); }
  const KernelInfo &infoOf(size_t kernel) const { return store_.module().kernels[kernel]; }

protected:
  /// Throws if a kernel requires a size of sub-group that the device lacks.
  CompiledProgram(Device &device, std::shared_ptr<const Module> module, std::span<const StoredCode> stored,
                  Target target);

  /// Code for the launch, from the version with that specialisation, which is compiled and loaded at its first use.
  /// The version may assume less than was asked for, so that a kernel's versions stay few.
  const Code &codeFor(size_t kernel, Specialization specialization, const Launch &launch);

  virtual std::unique_ptr<Version> load(const KernelInfo &kernel, const Specialization &specialization) = 0;
  /// Runs a fill or a launch outside all streams, and returns when it has ended.
  virtual void runNow(const Command &command) = 0;

  CodeStore &store() { return store_; }
  /// The addresses of the program-scope variables, for `load`.
  Interval globals() const;

private:
  struct Versions {
    std::mutex mutex; ///< Held while one is compiled, so that it is compiled once. Other kernels go on.
    std::map<Specialization, std::unique_ptr<Version>> loaded;
    VersionBudget budget;
  };

  void initializeGlobals();

  Device &device_;
  CodeStore store_;
  std::mutex globalsMutex_;
  std::unique_ptr<Memory> globals_;
  std::unique_ptr<Version> initializer_; ///< Set once it has run. The variables may point into its code.
  std::vector<Versions> versions_;       ///< In the order of the module's kernels.
};

} // namespace weft::driver
