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
  if (jobs_.empty()) forgetDriverMessages();
  Name name{link, request.id};
  auto [entry, isNew] = jobs_.try_emplace(name, Job{*this, link, std::move(request)});
  require(isNew, CL_INVALID_VALUE, "command {} is submitted twice", name.second);
  Job &job = entry->second;
  job.command.bytes = std::move(payload);
  try {
    enqueue(job);
  } catch (const std::exception &) {
    Failure failure = currentFailure();
    // The client may free what the earlier steps use as soon as it hears of the failure.
    job.command.steps.wait();
    finish(job, std::move(failure));
  }
}

void Executor::enqueue(Job &job) {
  cl::CommandQueue &queue = queues_[{job.link, job.request.stream}];
  if (!queue()) queue = device_.createQueue();
  Steps &steps = job.command.steps;
  steps.setQueue(queue, device_.hasInOrderQueues());
  for (Id id : job.request.waits) {
    auto earlier = jobs_.find({job.link, id});
    const cl::Event *event = earlier == jobs_.end() ? nullptr : &earlier->second.command.steps.last();
    require(event ? statusOf(*event) >= CL_COMPLETE : !failed_.contains({job.link, id}),
            CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "an event that it waits for failed");
    if (event) steps.follow(*event);
  }
  device_.enqueue(job.request.operation, job.command);
  require(!steps.isEmpty(), CL_INVALID_VALUE, "the command is empty");
  job.enqueueTime = weft::hostTime();
  fresh_.push_back(&job);
}

void Executor::drain(Id link) {
  for (auto &[name, job] : jobs_)
    if (job.link == link) job.command.steps.wait();
}

void Executor::settle() {
  std::vector<Job *> fresh = std::exchange(fresh_, {});
  double expected = 0;
  for (const Job *job : fresh) expected += job->command.expectedNanoseconds;
  if (fresh.size() < jobs_.size() || expected >= shortNanoseconds) {
    std::map<Name, bool> isFlushed;
    std::erase_if(fresh, [&](Job *job) {
      auto [stream, isNew] = isFlushed.try_emplace({job->link, job->request.stream});
      if (isNew) stream->second = job->command.steps.flush();
      return stream->second && watch(*job);
    });
  }
  // From the end, since a driver may wake a thread for each event that is waited for.
  std::for_each(fresh.rbegin(), fresh.rend(), [](Job *job) { job->command.steps.wait(); });
  for (Job *job : fresh) finish(*job);
}

bool Executor::watch(Job &job) {
  auto ended = [](cl_event, cl_int, void *state) {
    Job &job = *static_cast<Job *>(state);
    job.executor.post_([&job] { job.executor.finish(job); });
  };
  return clSetEventCallback(job.command.steps.last()(), CL_COMPLETE, ended, &job) == CL_SUCCESS;
}

void Executor::finish(Job &job, std::optional<Failure> failure) {
  auto &[steps, bytes, prints, expected, pace, items] = job.command;
  Name name{job.link, job.request.id};
  Done done{job.request.id, std::move(failure)};
  if (!done.failure) done.failure = steps.failure();
  if (done.failure) {
    failed_.insert(name);
    failures_.push_back(name);
    for (; failures_.size() > limits::commands; failures_.pop_front()) failed_.erase(failures_.front());
  } else {
    // The last step was queued just before `enqueueTime`, which ties the device's clock to the host's.
    uint64_t offset = job.enqueueTime - timeOf(steps.last(), CL_PROFILING_COMMAND_QUEUED);
    done.started = timeOf(steps.first(), CL_PROFILING_COMMAND_START) + offset;
    done.ended = std::max(timeOf(steps.last(), CL_PROFILING_COMMAND_END) + offset, done.started);
    if (pace) *pace = (done.ended - done.started) / items;
  }
  bool hasRead = !done.failure && !std::holds_alternative<operation::Write>(job.request.operation);
  report_({job.link, std::move(job.request), std::move(done), hasRead ? std::move(bytes) : Bytes(), prints});
  jobs_.erase(name);
}

} // namespace weftd
