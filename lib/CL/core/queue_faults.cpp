#include "CL/core/queue_faults.h"

#include <algorithm>
#include <utility>

namespace weft {

void QueueFaults::note(const Error &fault, uint64_t position, bool isInherited, Reach reach) noexcept {
  if (!unreported_) unreported_ = fault;
  lastFailed_ = std::max(lastFailed_, position);
  // Commands that were already doomed when the application saw the fault must not fail its next attempt.
  reach_ = std::max(reach_, isInherited && position <= seenAt_ ? Reach::Blocking : reach);
}

void QueueFaults::markSeen() {
  seenAt_ = lastPosition_;
  reach_ = std::min(reach_, Reach::Blocking);
}

std::optional<Error> QueueFaults::markReported(uint64_t position) {
  markSeen();
  if (position < lastFailed_) return unreported_;
  reach_ = Reach::None;
  return std::exchange(unreported_, std::nullopt);
}

Error asResultOfCall(const Error &fault) {
  return {fault.code() == CL_OUT_OF_HOST_MEMORY ? CL_OUT_OF_HOST_MEMORY : CL_OUT_OF_RESOURCES,
          fmt::format("a command on the queue failed: {}", fault.what())};
}

} // namespace weft
