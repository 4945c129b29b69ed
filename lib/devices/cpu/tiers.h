#pragma once

#include "binary/compiler_protocol.h"
#include "devices/common/code_store.h"
#include "devices/cpu/code.h"

#include <future>
#include <list>

namespace weft::cpu {

/// One version of a kernel: its first code, and what is compiled for it once it is hot. That has the arguments which
/// have stayed the same as constants, is tried in each loop order, and is kept if it is faster. For one thread at a
/// time.
class Tiers {
public:
  Tiers(driver::CodeStore &store, const KernelInfo &kernel, const Specialization &specialization,
        std::span<std::byte> globals);

  /// The code for a launch. It lives as long as this object.
  const Code &choose(const driver::Launch &launch);

private:
  /// The best of the times that some code has reported.
  struct Record {
    float best = 0, latest = 0; ///< Nanoseconds for a work-item.
    unsigned readings = 0;

    void read(const Code &code);
  };

  /// For one set of argument values.
  struct HotCode {
    std::vector<FixedArgument> arguments;
    const Code *best;
    float bestTime;
    bool interchanges = false; ///< Of the latest build.
    std::future<Reply> pending;
    const Code *candidate = nullptr;
    Record record; ///< The candidate's.
  };

  uint64_t valueOf(uint32_t argument, const driver::Launch &launch) const;
  /// Returns whether the launches since the last such time are worth a build.
  bool observe(const driver::Launch &launch);
  void build(HotCode &hot, bool interchanges);
  const Code &use(HotCode &hot);

  const driver::CodeStore &store_;
  const Specialization specialization_;
  const Code first_;
  const uint64_t demandedTier_;
  std::vector<HotCode> hot_;
  std::list<Code> loaded_;

  // Of the launches that are being observed:
  bool isObserving_ = false;
  std::vector<FixedArgument> steady_;
  float nanoseconds_ = 0;
  Record record_;
};

} // namespace weft::cpu
