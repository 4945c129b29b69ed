#pragma once

#include "CL/core/kernel.h"
#include "CL/core/replay_plan.h"

namespace weft {

/// A recorded launch, with all that it takes to make its command again.
struct Dispatch {
  Ref<Kernel> kernel;    ///< The application's.
  Ref<Kernel> arguments; ///< A copy of it, which is replaced and never changed.
  driver::Range range;   ///< As it was given.
  cl_bitfield updatableFields = 0;
  std::vector<cl_properties> properties;
};

/// The application's handle to a recorded launch. The buffer owns it.
class MutableCommand final : public ContextObject {
public:
  static constexpr ObjectKind kind = ObjectKind::MutableCommand;

  MutableCommand(ContextObject &buffer, uint32_t position)
      : ContextObject(kind, buffer.context()), buffer(buffer), position(position) {}

  const WeakReference buffer;
  const uint32_t position;
};

/// Any thread may call any method. One that throws leaves the buffer as it was.
class CommandBuffer final : public ContextObject {
public:
  static constexpr ObjectKind kind = ObjectKind::CommandBuffer;

  struct Options {
    std::vector<cl_properties> properties;
    cl_bitfield flags = 0, assertions = 0;
  };

  struct Entry : RecordedCommand {
    std::optional<Dispatch> dispatch;
    Ref<MutableCommand> handle; ///< Null unless it is a launch.
  };

  /// Replacements for entries, by position.
  using Changes = std::map<uint32_t, Entry>;

  enum class State { Recording, LacksArguments, Executable };

  /// It must have a handle before anything is recorded.
  CommandBuffer(Queues queues, Options options);

  const Queues &queues() const { return queues_; }
  const Options &options() const { return options_; }
  State state() const;

  /// Adds the waits that the queue's order demands, and returns the position. A barrier without waits follows all
  /// earlier commands.
  uint32_t record(Entry entry);
  void finalize();

  Entry at(uint32_t position) const;

  /// Replays that are pending are not affected.
  void update(Changes changes);

  /// Gives a new buffer the same commands and state. `move` fits each entry to its new queue.
  /// `places` has the copy's queue for each of this one's.
  void copyTo(CommandBuffer &copy, std::span<const size_t> places, const std::function<void(Entry &)> &move) const;

  Ref<Event> enqueue(const Queues &queues, Events waits) const;

private:
  void append(Entry entry);
  std::shared_ptr<const ReplayPlan> plan(const Changes &changes) const;

  const Queues queues_;
  const Options options_;

  mutable std::mutex mutex_;
  std::vector<Entry> entries_;
  /// For each queue, the commands that its next one must follow. There are several where a remap has merged queues.
  std::vector<std::vector<uint32_t>> predecessors_;
  uint32_t lastFullBarrier_ = 0; ///< It follows all before it.
  bool isFinalized_ = false;
  std::shared_ptr<const ReplayPlan> plan_; ///< Null unless it is executable.
};

} // namespace weft
