#include "devices/common/task.h"

namespace weft::driver {
namespace {

/// It names the first cause, which may be a transfer that the application has no event for.
Error inheritedFrom(const Error &cause) noexcept try {
  if (cause.code() == failedWait.code()) return cause;
  return {failedWait.code(), fmt::format("{}: {}", failedWait.what(), cause.what())};
} catch (const std::exception &) {
  return failedWait;
}

} // namespace

void Task::follow(Task &earlier, Need need) {
  if (earlier.state() == State::Finished) {
    if (need != Need::Turn) inherit(earlier);
    return;
  }
  const bool isBlocking = need != Need::Issue || earlier.state() == State::Waiting || earlier.completion.error;
  earlier.edges_.append({Ref<Task>(*this), need, isBlocking});
  blockers_ += isBlocking;
  ++unfinished_;
  if (need == Need::Issue) awaited_.append(Ref<Task>(earlier));
}

void Task::inherit(const Task &finished) noexcept {
  earliestStart_ = std::max(earliestStart_, finished.completion.endTime);
  if (finished.completion.error && (!completion.error || completion.error->code() != failedWait.code()))
    completion.error = inheritedFrom(*finished.completion.error);
}

} // namespace weft::driver
