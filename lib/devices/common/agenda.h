#pragma once

#include "devices/common/task.h"

#include <deque>

namespace weft::driver {

/// A task for an `Agenda`.
struct AgendaTask : Task {
  bool isStarted = false;
};

/// Moves tasks along on one thread, as the two ends of a remote session do. It works from a list and not by recursion,
/// since a chain of tasks may be longer than the stack is deep. `Own` derives from `AgendaTask`, and has `hasEnded`.
template <class Own> class Agenda {
public:
  /// For a task that is new, or whose `hasEnded` may have changed.
  void note(Task &task) { changed_.emplace_back(static_cast<Own &>(task)); }

  void markIssued(Own &task) {
    task.markIssued([this](Task &later) { note(later); });
  }
  void markFinished(Own &task) {
    task.markFinished([this](Task &later) { note(later); });
  }

  /// Calls `start` once for each task that is ready. Calls `finish` for each that has ended and is due, which must
  /// call `markFinished`.
  void catchUp(const auto &start, const auto &finish) {
    for (; !changed_.empty(); changed_.pop_front()) {
      const Ref<Own> &task = changed_.front();
      if (task->isReady() && !std::exchange(task->isStarted, true)) start(task);
      if (task->hasEnded() && task->isDue() && task->state() != Task::State::Finished) finish(*task);
    }
  }

private:
  std::deque<Ref<Own>> changed_;
};

} // namespace weft::driver
