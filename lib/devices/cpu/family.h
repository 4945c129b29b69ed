#pragma once

#include "devices/cpu/device_events.h"
#include "devices/cpu/job.h"
#include "devices/driver.h"

#include <map>
#include <mutex>

namespace weft::cpu {

class Program;

/// A launch of a kernel that enqueues, with all its descendants. They run in rounds, and each round is one `Stage` of
/// the launch. So a child starts after its parent has ended, and children that are ready together share the threads.
/// The latest children go first, which keeps the queue short in a recursion.
class Family {
public:
  static bool isNeededBy(const driver::Command &command);

  explicit Family(const driver::Launch &root);

  /// For the root's `Job`.
  void *rootCaller() { return &members_.front(); }

  /// Follows the end of each round. Empty when all are complete. Throws if any has failed, or can never start.
  std::span<const Job> nextRound();

  /// An `abi::Serve`. Only the clock needs no caller.
  static uint64_t serve(void *caller, abi::Service service, uint64_t first, uint64_t second) noexcept;

private:
  static constexpr uint32_t noKernel = UINT32_MAX;

  /// A launch or a marker. It stays until it and its children are complete.
  struct Member {
    Family *family = nullptr;
    uint32_t number = 0, parent = 0, depth = 0;
    uint32_t unfinished = 1; ///< Itself, and its children.
    uint32_t blockers = 0;   ///< The events that it still waits for.
    uint32_t kernel = noKernel;
    bool hasFailed = false;
    uint64_t queue = 0, queueBytes = 0, event = abi::nullEvent;
    uint64_t startTime = 0, endTime = 0;
    uint64_t localBytes = 0;
    driver::Range range;
    std::vector<std::byte> arguments;
  };

  uint64_t answer(Member &caller, abi::Service service, uint64_t first, uint64_t second);
  // These give one of OpenCL C's error codes.
  int enqueue(Member &parent, const abi::EnqueueCall &call);
  int describeLaunch(Member &child, const abi::EnqueueCall &call) const;

  void settle(DeviceEvents::Event &event, cl_int status);
  void retire(uint32_t number);
  void addToRound(Member &member);

  const driver::Launch &root_;
  Program &program_;
  std::mutex mutex_; ///< For the services. Between two rounds there is only one thread.
  std::deque<Member> members_;
  std::vector<uint32_t> unused_, ready_, running_{0};
  uint64_t memberBytes_ = 0;
  std::map<uint64_t, uint64_t> queuedBytes_;
  DeviceEvents events_;
  std::optional<Error> failure_;
  std::vector<driver::Command> commands_;
  std::vector<Job> jobs_;
};

} // namespace weft::cpu
