#include "weftd/executor.h"

#include "devices/remote/wire/limits.h"
#include "support/current_error.h"

#include <set>

namespace weftd {
namespace {

/// While the executor waits, later commands do too.
constexpr double shortNanoseconds = 1e6;

/// In the order of `Operation`.
constexpr std::array<const char *, std::variant_size_v<Operation>> operationNames{
    "a marker", "a transfer", "a transfer", "a copy", "a fill", "a launch", "a command buffer", "a transfer"};

/// Gives each launch its code. A step that throws can be prepared again.
void prepare(Commands &commands, bool mayBuild) {
  for (auto &[command, program, kernel] : commands.steps) {
    auto *launch = std::get_if<driver::Launch>(&command);
    if (!launch || launch->code) continue;
    const driver::Range given = launch->range;
    launch->mayBuild = mayBuild;
    try {
      launch->code = &program->prepare(kernel, *launch);
    } catch (const driver::NeedsBuild &) {
      launch->range = given;
      throw;
    }
  }
}

} // namespace

struct Executor::Job final : driver::AgendaTask, driver::Observer {
  Job(Executor &executor, Id link, Submit request) : executor(executor), link(link), request(std::move(request)) {}

  bool hasEnded() const { return isOffDevice; }
  void assist() override { fence->assist(); }
  bool isTimed() const override { return true; }
  void started() noexcept override {}

  /// The steps end one after the other.
  void finished(const driver::Completion &step) noexcept override {
    if (!outcome.error) outcome.error = step.error;
    if (!outcome.startTime) outcome.startTime = step.startTime;
    outcome.endTime = step.endTime;
    leave();
  }

  void leave() {
    const Ref<Job> self(*this);
    if (--holders != 0) return;
    holders.notify_all();
    executor.end(self);
  }

  Executor &executor;
  const Id link;
  Submit request;
  Commands commands;
  std::shared_ptr<driver::Stream> stream;
  Ref<driver::Fence> fence;          ///< Of the last step that the device has.
  std::atomic<uint32_t> holders = 0; ///< The steps on the device, and whoever is still submitting them.
  driver::Completion outcome;        ///< As the device reports it.
  bool isOffDevice = false;
};

Executor::Executor(driver::Device &device, Objects &objects, Handlers handlers)
    : device_(device), objects_(objects), handlers_(std::move(handlers)) {}

Executor::~Executor() = default;

void Executor::submit(Id link, Submit request, Bytes payload) {
  const Name name{link, request.id};
  const auto job = weft::makeRef<Job>(*this, link, std::move(request));
  job->commands.bytes = std::move(payload);
  for (Id id : job->request.waits)
    if (auto earlier = jobs_.find({link, id}); earlier != jobs_.end()) job->follow(*earlier->second, Job::Need::Issue);
  require(jobs_.emplace(name, job).second, CL_INVALID_VALUE, "command {} is submitted twice", name.second);
  try {
    std::shared_ptr<driver::Stream> &stream = streams_[{link, job->request.stream}];
    if (!stream) stream = device_.createStream();
    job->stream = stream;
    if (!job->completion.error) objects_.translate(job->request.operation, job->commands);
  } catch (const std::exception &) {
    job->completion.error = weft::currentError();
  }
  job->seal();
  agenda_.note(*job);
}

void Executor::start(const Ref<Job> &job) try {
  if (!job->completion.error) prepare(job->commands, false);
  issue(job);
} catch (const driver::NeedsBuild &) {
  handlers_.build([this, job] {
    try {
      prepare(job->commands, true);
    } catch (const std::exception &) {
      job->outcome.error = weft::currentError();
    }
    handlers_.post([this, job] { issue(job); });
  });
} catch (const std::exception &) {
  job->outcome.error = weft::currentError();
  issue(job);
}

void Executor::issue(const Ref<Job> &job) {
  std::optional<weft::Error> &error = job->completion.error;
  if (!error) error = job->outcome.error;
  job->holders = 1;
  if (!error) try {
      std::vector<driver::Fence *> waits;
      for (const Ref<driver::Task> &earlier : job->awaited())
        if (const Ref<driver::Fence> &fence = static_cast<Job &>(*earlier).fence) waits.push_back(fence.get());
      for (const Commands::Step &step : job->commands.steps) {
        ++job->holders;
        job->fence = job->stream->submit(step.command, waits, *job);
        waits = {job->fence.get()};
      }
    } catch (const std::exception &) {
      --job->holders;
      error = weft::currentError();
    }
  if (job->fence) fresh_.push_back(job), ++running_;
  agenda_.markIssued(*job);
  job->leave();
}

void Executor::end(const Ref<Job> &job) {
  auto note = [this, job] {
    job->isOffDevice = true;
    agenda_.note(*job);
  };
  std::this_thread::get_id() == thread_ ? note() : handlers_.post(note);
}

void Executor::drain(Id link) {
  settle();
  for (const auto &[name, job] : jobs_)
    for (uint32_t holders = 0; job->link == link && (holders = job->holders) != 0;) job->holders.wait(holders);
}

void Executor::catchUp() {
  agenda_.catchUp(std::bind_front(&Executor::start, this), std::bind_front(&Executor::finish, this));
}

void Executor::settle() {
  for (catchUp(); !fresh_.empty(); catchUp()) {
    std::vector<Ref<Job>> fresh = std::exchange(fresh_, {});
    std::erase_if(fresh, [](const Ref<Job> &job) { return !job->fence; });
    double expected = 0;
    for (const Ref<Job> &job : fresh) expected += job->commands.expectedNanoseconds;
    // From the end, since that does the most in one go.
    if (fresh.size() == running_ && expected < shortNanoseconds)
      std::for_each(fresh.rbegin(), fresh.rend(), [](const Ref<Job> &job) {
        if (job->holders) job->assist();
      });
    std::set<driver::Stream *> flushed;
    for (const Ref<Job> &job : fresh)
      if (job->holders && flushed.insert(job->stream.get()).second) job->stream->flush();
  }
}

void Executor::finish(Job &job) {
  auto &[error, startTime, endTime] = job.completion;
  if (!error) error = job.outcome.error;
  Done done{job.request.id};
  Commands commands = std::move(job.commands);
  if (!error) {
    done.started = job.outcome.startTime;
    done.ended = std::max(job.outcome.endTime, done.started);
    if (commands.pace) *commands.pace = (done.ended - done.started) / commands.items;
  } else if (error->code() == driver::failedWait.code()) {
    done.failure = {error->code(), error->what()};
  } else {
    done.failure = {error->code(),
                    fmt::format("on the server, {} failed: {:.{}}", operationNames[job.request.operation.index()],
                                error->what(), limits::logBytes)};
  }
  if (job.fence) --running_;
  job.fence = {};
  job.stream = nullptr;
  agenda_.markFinished(job);

  const Name name{job.link, job.request.id};
  const bool hasRead = !error && !std::holds_alternative<operation::Write>(job.request.operation);
  handlers_.report({job.link, std::move(job.request), std::move(done), hasRead ? std::move(commands.bytes) : Bytes(),
                    commands.prints});
  if (!error) return void(jobs_.erase(name));
  failures_.push_back(name);
  for (; failures_.size() > limits::commands; failures_.pop_front()) jobs_.erase(failures_.front());
}

} // namespace weftd
