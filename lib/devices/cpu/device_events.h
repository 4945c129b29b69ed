#pragma once

#include <CL/cl.h>

#include <cstdint>
#include <deque>
#include <vector>

namespace weft::cpu {

/// The `clk_event_t`s of one launch and its descendants. A handle that was released, or never made, is recognised.
class DeviceEvents {
public:
  struct Event {
    /// Writes how long its command took, and how long with its children, once it is complete.
    void capture(uint64_t *times);

    uint32_t generation = 0, references = 0;
    cl_int status = CL_SUBMITTED;
    bool isUser = false;
    uint64_t ownNanoseconds = 0, allNanoseconds = 0;
    std::vector<uint32_t> waiters; ///< Commands, by their number.
    std::vector<uint64_t *> captures;
  };

  /// With one reference. `abi::nullEvent` if there are too many.
  uint64_t create(bool isUser);
  /// Null unless the handle is valid.
  Event *find(uint64_t handle);
  void release(uint64_t handle);

private:
  std::deque<Event> events_;
  std::vector<uint32_t> unused_;
};

} // namespace weft::cpu
