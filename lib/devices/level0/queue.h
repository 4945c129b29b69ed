#pragma once

#include "devices/common/gpu_stream.h"
#include "devices/level0/commands.h"
#include "devices/level0/events.h"

#include <atomic>

namespace weft::level0 {

struct EventPools {
  explicit EventPools(const Gpu &gpu) : plain(gpu, false), timed(gpu, true) {}
  EventPool plain, timed;
};

/// An immediate command list.
class Queue final : public driver::GpuQueue {
public:
  Queue(const Gpu &gpu, EventPools &events);

  bool needsHost(const driver::Command &command) const override;
  std::unique_ptr<driver::Issued> issue(const driver::Command &command, Waits waits, driver::Report report) override;
  void drain() override;
  const char *runWithHost(const driver::Command &command) override;

private:
  void copyWithHost(driver::Copy copy);
  void runOnNewList(const driver::Command &command);

  const Gpu &gpu_;
  EventPools &events_;
  Textures textures_;
  OwnedList list_;
  mutable std::atomic<uint64_t> patterns_ = 0; ///< Fills with a pattern of several bytes, so far.

  std::mutex mutex_; ///< Guards the list too.
  /// Events of commands that failed half way, which the list may name until it is drained.
  std::vector<std::unique_ptr<driver::Issued>> abandoned_;
};

} // namespace weft::level0
