// The order of commands, and the propagation of failures, for every driver.
//
// Each submitted command is a node of a dependency graph. A driver tells the node when the command has gone to the
// device and when it has finished. The node then says which later commands can move on. It has no lock of its own:
// the driver guards all the tasks of a device with one mutex, or keeps them on one thread.
#pragma once

#include "devices/driver.h"

namespace weft::driver {

class Task : public Fence {
public:
  enum class State : uint8_t { Waiting, Issued, Finished };

  /// What a task needs of an earlier one before it can start.
  enum class Need : uint8_t {
    Issue, ///< The earlier one has gone to the device, which keeps the two in order.
    End,
    Turn ///< As `End`, but the earlier one's failure is not inherited.
  };

  /// Any thread may ask this, without the lock.
  State state() const { return state_.load(std::memory_order_acquire); }

  void follow(Task &earlier, Need need);
  /// Comes after the last `follow`. If one of those throws, the task never becomes ready.
  void seal() { --blockers_; }

  /// It may start. If its completion has an error by then, it must not run.
  bool isReady() const { return blockers_ == 0; }
  /// All that it follows has finished, so its own end may be reported.
  bool isDue() const { return isReady() && unfinished_ == 0; }

  /// The earlier tasks that the device must be told to wait for. Some may have finished.
  std::span<const Ref<Task>> awaited() const { return {awaited_.begin(), awaited_.end()}; }
  /// The latest end of the tasks that it follows.
  uint64_t earliestStart() const { return earliestStart_; }

  // Each of these calls `changed` with each later task that has become ready or due.
  /// A task that has failed releases nothing before it has finished.
  void markIssued(const auto &changed) {
    state_.store(State::Issued, std::memory_order_release);
    if (completion.error) return;
    for (Edge &edge : edges_)
      if (edge.need == Need::Issue && release(edge)) changed(*edge.later);
  }

  void markFinished(const auto &changed) {
    state_.store(State::Finished, std::memory_order_release);
    for (Edge &edge : edges_) {
      Task &later = *edge.later;
      if (edge.need != Need::Turn) later.inherit(*this);
      --later.unfinished_;
      if (release(edge) || later.isDue()) changed(later);
    }
    edges_.clear();
    awaited_.clear();
  }

  Completion completion;

private:
  struct Edge {
    Ref<Task> later;
    Need need = Need::End;
    bool isBlocking = true;
  };

  /// True if that makes the later task ready.
  static bool release(Edge &edge) { return std::exchange(edge.isBlocking, false) && --edge.later->blockers_ == 0; }
  void inherit(const Task &finished) noexcept;

  std::atomic<State> state_ = State::Waiting;
  uint32_t blockers_ = 1, unfinished_ = 0;
  uint64_t earliestStart_ = 0;
  SmallVector<Edge, 2> edges_;
  SmallVector<Ref<Task>, 2> awaited_;
};

} // namespace weft::driver
