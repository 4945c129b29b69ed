#pragma once

#include "devices/common/agenda.h"
#include "weftd/objects.h"

#include <deque>
#include <functional>
#include <thread>

namespace weftd {

/// Takes submitted commands to the device, and reports their ends. Each belongs to a link: the client's or a peer's.
/// It is for the one thread that made it.
class Executor {
public:
  struct Result {
    Id link;
    Submit request;
    Done done;
    Bytes bytes; ///< That were read.
    bool hasPrinted = false;
  };

  using Step = std::function<void()>;

  struct Handlers {
    std::function<void(Step)> post;  ///< Any thread may call it. It has the executor's thread run the step later.
    std::function<void(Step)> build; ///< Runs the step on another thread, where it may wait for a compiler.
    std::function<void(Result)> report;
  };

  Executor(driver::Device &device, Objects &objects, Handlers handlers);
  ~Executor();

  void submit(Id link, Submit request, Bytes payload);
  void releaseStream(Id link, Id stream) { streams_.erase({link, stream}); }

  /// Waits until the device has ended the commands of that link.
  void drain(Id link);

  /// Starts what was submitted since the last call, and reports what has ended. It waits for new commands that are
  /// expected to be short, since handing over to another thread would take longer.
  void settle();

private:
  using Name = std::pair<Id, Id>; ///< A link, and an id that is its own.
  struct Job;

  void start(const Ref<Job> &job);
  void issue(const Ref<Job> &job);
  /// Any thread may call it, once the device has no more to do for the job.
  void end(const Ref<Job> &job);
  void finish(Job &job);
  void catchUp();

  driver::Device &device_;
  Objects &objects_;
  const Handlers handlers_;
  const std::thread::id thread_ = std::this_thread::get_id();
  std::map<Name, std::shared_ptr<driver::Stream>> streams_;
  std::map<Name, Ref<Job>> jobs_;
  driver::Agenda<Job> agenda_;
  std::vector<Ref<Job>> fresh_; ///< Issued since the last `settle`.
  size_t running_ = 0;          ///< Issued, and not yet reported.
  std::deque<Name> failures_;   ///< Jobs that stay in `jobs_`, since a command that waits for one may be on its way.
};

} // namespace weftd
