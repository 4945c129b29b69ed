#pragma once

#include "devices/level0/gpu.h"

#include <mutex>

namespace weft::level0 {

/// A GPU's events of one kind, which are reused and never destroyed. Any thread may call any method.
class EventPool {
public:
  struct Returner {
    EventPool *pool = nullptr;
    void operator()(ze_event_handle_t event) const noexcept;
  };
  /// No command that is still to run may name it when it is dropped.
  using Event = std::unique_ptr<_ze_event_handle_t, Returner>;

  EventPool(const Gpu &gpu, bool isTimed) : gpu_(gpu), isTimed_(isTimed) {}

  /// One that is not signalled.
  Event take();

private:
  const Gpu &gpu_;
  const bool isTimed_;

  std::mutex mutex_;
  std::vector<ze_event_pool_handle_t> pools_; ///< The full ones stay reachable, for the application's leak checker.
  uint32_t created_ = 0;                      ///< In all pools.
  std::vector<ze_event_handle_t> free_;
};

} // namespace weft::level0
