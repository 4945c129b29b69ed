#include "weftd/executor.h"

#include "devices/remote/wire/limits.h"
#include "support/clock.h"

namespace weftd {
namespace {

/// While the executor waits, later commands do too.
constexpr double shortNanoseconds = 1e6;

/// Zero if the driver does not tell.
cl_ulong timeOf(const cl::Event &event, cl_profiling_info name) {
  cl_ulong time = 0;
  clGetEventProfilingInfo(event(), name, sizeof time, &time, nullptr);
  return time;
}

} // namespace

void Executor::submit(Id link, Submit request, Bytes payload) {
  Name name{link, request.id};
  cl::CommandQueue &queue = queues_[{link, request.stream}];
  if (!queue()) queue = device_.createQueue();
  auto [entry, isNew] = jobs_.try_emplace(name, Job{*this, link, std::move(request), Command(queue)});
  require(isNew, CL_INVALID_VALUE, "command {} is submitted twice", name.second);
  Job &job = entry->second;
  job.command.bytes = std::move(payload);
  try {
    for (Id earlier : job.request.waits) {
      require(!failed_.contains({link, earlier}), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
              "an event that it waits for failed");
      auto found = jobs_.find({link, earlier});
      if (found != jobs_.end() && found->second.request.stream != job.request.stream)
        job.command.steps.follow(found->second.command.steps.last);
    }
    device_.enqueue(job.request.operation, job.command);
    require(job.command.steps.last(), CL_INVALID_VALUE, "the command is empty");
    job.enqueueTime = weft::hostTime();
    fresh_.push_back(&job);
  } catch (const std::exception &) {
    Failure failure = currentFailure();
    // The client may free what the earlier steps use as soon as it hears of the failure.
    if (job.command.steps.last()) clWaitForEvents(1, &job.command.steps.last());
    finish(job, std::move(failure));
  }
}

void Executor::settle() {
  std::vector<Job *> fresh = std::exchange(fresh_, {});
  double expected = 0;
  for (const Job *job : fresh) expected += job->command.expectedNanoseconds;
  if (fresh.size() == jobs_.size() && expected < shortNanoseconds) {
    // From the end, since a driver may wake a thread for each event that is waited for.
    std::for_each(fresh.rbegin(), fresh.rend(), [](Job *job) { clWaitForEvents(1, &job->command.steps.last()); });
    for (Job *job : fresh) finish(*job);
    return;
  }
  std::set<Name> streams;
  for (Job *job : fresh) {
    streams.emplace(job->link, job->request.stream);
    watch(*job);
  }
  for (const Name &stream : streams)
    if (auto queue = queues_.find(stream); queue != queues_.end()) queue->second.flush();
}

void Executor::watch(Job &job) {
  auto ended = [](cl_event, cl_int, void *state) {
    Job &job = *static_cast<Job *>(state);
    job.executor.post_([&job] { job.executor.finish(job); });
  };
  job.command.steps.last.setCallback(CL_COMPLETE, ended, &job);
}

void Executor::finish(Job &job, std::optional<Failure> failure) {
  auto &[steps, bytes, prints, expected, pace, items] = job.command;
  Name name{job.link, job.request.id};
  Done done{job.request.id, std::move(failure)};
  if (cl_int status = done.failure ? 0 : steps.last.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>(); status < 0)
    done.failure = failureOf(status, "the command");
  if (done.failure) {
    failed_.insert(name);
    failures_.push_back(name);
    for (; failures_.size() > limits::commands; failures_.pop_front()) failed_.erase(failures_.front());
  } else {
    // The last step was queued just before `enqueueTime`, which ties the device's clock to the host's.
    uint64_t offset = job.enqueueTime - timeOf(steps.last, CL_PROFILING_COMMAND_QUEUED);
    done.started = timeOf(steps.first, CL_PROFILING_COMMAND_START) + offset;
    done.ended = std::max(timeOf(steps.last, CL_PROFILING_COMMAND_END) + offset, done.started);
    if (pace) *pace = (done.ended - done.started) / items;
  }
  bool hasRead = !done.failure && !std::holds_alternative<operation::Write>(job.request.operation);
  report_({job.link, std::move(job.request), std::move(done), hasRead ? std::move(bytes) : Bytes(), prints});
  jobs_.erase(name);
}

} // namespace weftd
