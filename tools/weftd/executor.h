#pragma once

#include "weftd/commands.h"

#include <deque>
#include <set>

namespace weftd {

/// Takes submitted commands to the device, and reports their ends. Each belongs to a link: the client's or a peer's.
class Executor {
public:
  struct Result {
    Id link;
    Submit request;
    Done done;
    Bytes bytes; ///< That were read.
    bool hasPrinted = false;
  };

  /// Any thread may call `post`, which has the executor's thread run a function later.
  Executor(Device &device, std::function<void(std::function<void()>)> post, std::function<void(Result)> report)
      : device_(device), post_(std::move(post)), report_(std::move(report)) {}

  void submit(Id link, Submit request, Bytes payload);
  void releaseStream(Id link, Id stream) { queues_.erase({link, stream}); }

  /// Waits until the device has ended the commands of that link.
  void drain(Id link);

  /// Starts what was submitted since the last call. It waits for that if it is expected to be short, since handing over
  /// to another thread would take longer.
  void settle();

private:
  using Name = std::pair<Id, Id>; ///< A link, and an id that is its own.

  struct Job {
    Executor &executor;
    Id link;
    Submit request;
    Command command;
    uint64_t enqueueTime = 0;
  };

  void enqueue(Job &job);
  /// Has the driver report the job's end. False if it will not.
  static bool watch(Job &job);
  void finish(Job &job, std::optional<Failure> failure = {});

  Device &device_;
  const std::function<void(std::function<void()>)> post_;
  const std::function<void(Result)> report_;
  std::map<Name, cl::CommandQueue> queues_;
  std::map<Name, Job> jobs_;
  std::vector<Job *> fresh_;
  std::set<Name> failed_;     ///< A command that waits for one may be on its way.
  std::deque<Name> failures_; ///< The same, oldest first.
};

} // namespace weftd
