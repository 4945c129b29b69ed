#pragma once

#include "binary/compiler_protocol.h"
#include "devices/common/compiled_program.h"
#include "devices/cpu/code.h"

#include <future>
#include <list>

namespace weft::cpu {

/// One version of a kernel: its first code, and what is compiled for it once it is hot. That has the arguments which
/// have stayed the same as constants, and is tried in each of the cost model's runners-up. The fastest code is kept,
/// and remembered in the kernel cache.
class Tiers final : public driver::Version {
public:
  Tiers(driver::CodeStore &store, const KernelInfo &kernel, const Specialization &specialization,
        std::span<std::byte> globals);

  const Code &choose(const driver::Launch &launch) override;

private:
  /// The times that some code has reported, in nanoseconds for a work-item.
  class Readings {
  public:
    /// Ignores the time that the code reported last.
    void restart(const Code &code);
    void read(const Code &code);
    size_t count() const { return times_.size(); }
    float median() const;

  private:
    float latest_ = 0;
    std::vector<float> times_;
  };

  /// For one set of argument values.
  struct HotCode {
    std::vector<FixedArgument> arguments;
    const Code *best;
    std::vector<Variant> untried; ///< The next one is the last.
    float nanoseconds = 0;        ///< That launches have taken since the last trial.

    // A trial, in which the candidate and the best code take turns:
    Variant variant = Variant::Modelled;
    std::future<Reply> pending;
    const Code *candidate = nullptr;
    bool isCandidatesTurn = false;
    Readings ofCandidate, ofBest;
  };

  GenerateRequest request() const;
  void recall();
  uint64_t valueOf(uint32_t argument, const driver::Launch &launch) const;
  /// Adds this launch to the profile. True once the kernel has run long enough to repay a build.
  bool observe(const driver::Launch &launch);
  void build(HotCode &hot, Variant variant);
  const Code &use(HotCode &hot, const driver::Launch &launch);
  void startTrial(HotCode &hot);
  void judge(HotCode &hot);

  const driver::CodeStore &store_;
  const Specialization specialization_;
  const Code first_;
  const uint64_t demandedTier_;
  std::optional<size_t> recalled_; ///< How many of `hot_` came from the cache, once it has been asked.
  std::vector<HotCode> hot_;
  std::list<Code> loaded_;

  // Of the launches that are being observed:
  unsigned observed_ = 0;
  std::vector<FixedArgument> steady_;
  float nanoseconds_ = 0;
};

} // namespace weft::cpu
