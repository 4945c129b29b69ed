// The main thread serves the requests. Between them it runs the loop, whose own thread keeps the links alive
// meanwhile. Builds run on a pool of threads, so that other commands go on.
#include "weftd/worker.h"

#include "devices/remote/wire/limits.h"
#include "support/clock.h"
#include "support/current_error.h"
#include "support/thread.h"
#include "weftd/executor.h"
#include "weftd/links.h"
#include "weftd/served.h"

#include <asio/post.hpp>
#include <asio/thread_pool.hpp>
#include <fcntl.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>

namespace weftd {
namespace {

constexpr size_t buildsAtOnce = 4;

/// Of the exception that is being handled.
Failure currentFailure() {
  const weft::Error error = weft::currentError();
  return {error.code(), fmt::format("on the server, {:.{}}", error.what(), limits::logBytes)};
}

/// Takes the place of standard output, to which drivers print what kernels do.
class Printout {
public:
  Printout() {
    weft::Descriptor file(memfd_create("printf", MFD_CLOEXEC));
    require(dup2(file.number(), STDOUT_FILENO) >= 0, CL_OUT_OF_RESOURCES, "cannot capture standard output");
    fcntl(STDOUT_FILENO, F_SETFL, O_APPEND);
  }

  /// The next part that has not been taken, if any.
  Bytes take() {
    std::fflush(stdout);
    Bytes text(partBytes, '\0');
    text.resize(std::max<ssize_t>(pread(STDOUT_FILENO, text.data(), text.size(), taken_), 0));
    taken_ += text.size();
    // Another kernel may be appending, so the file keeps its size and only gives up its memory.
    if (!text.empty()) fallocate(STDOUT_FILENO, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, taken_);
    return text;
  }

private:
  static constexpr size_t partBytes = 64 << 10;
  off_t taken_ = 0;
};

class Worker {
public:
  Worker(int control, const Assignment &assignment)
      : loop_([this](const std::exception &error) { end(Level::Error, error.what()); }),
        links_(loop_, assignment, [this](Id link, Request request, Bytes payload) {
          inbox_.emplace_back([this, link, request = std::move(request), payload = std::move(payload)]() mutable {
            serve(link, request, payload);
          });
        }) {
    weft::startThread("weftd-control", [this, control] {
      for (int socket = 0; (socket = receiveSocket(control)) >= 0; loop_.hurry())
        loop_.post([=, this] { links_.accept(socket); });
      end(Level::Info, "weftd was stopped");
    });
    try {
      const std::vector<Served> all = servedDevices();
      deviceCount_ = all.size();
      require(assignment.device < deviceCount_, CL_DEVICE_NOT_FOUND,
              "there are {} OpenCL devices, and so none with the number {}", deviceCount_, assignment.device);
      device_ = all[assignment.device].open();
      executor_.emplace(*device_, objects_.emplace(*device_, assignment.policy.memoryBytes),
                        Executor::Handlers{std::bind_front(&Worker::post, this),
                                           [this](Executor::Step step) { asio::post(builders_, std::move(step)); },
                                           std::bind_front(&Worker::report, this)});
    } catch (const std::exception &) {
      startFailure_ = currentFailure();
    }
  }

  [[noreturn]] void run() try {
    for (std::vector<std::function<void()>> work;; work.clear()) {
      loop_.assist([this] { links_.send(std::exchange(outbox_, {})); },
                   [&] { return work.swap(inbox_), !work.empty(); });
      for (std::function<void()> &step : work) std::exchange(step, nullptr)();
      if (executor_) executor_->settle();
    }
  } catch (const std::exception &) {
    end(Level::Error, currentFailure().cause);
    while (true) pause();
  }

private:
  /// Any thread may call it.
  void end(Level level, const std::string &cause) {
    loop_.hurry([=, this] { links_.end(level, cause); });
  }

  void post(std::function<void()> step) {
    loop_.post([this, step = std::move(step)] { inbox_.push_back(step); });
  }

  void serve(Id link, Request &request, Bytes &payload) {
    if (const auto *describe = std::get_if<Describe>(&request))
      return answer(link, describe->id, [&] {
        return executor_ ? Value(Description{objects_->capabilities(), deviceCount_, weft::hostTime()}) : startFailure_;
      });
    require(executor_.has_value(), CL_DEVICE_NOT_FOUND, "the client uses a device that is not there");
    if (auto *submit = std::get_if<Submit>(&request))
      return executor_->submit(link, std::move(*submit), std::move(payload));
    if (const auto *allocation = std::get_if<Allocate>(&request)) return objects_->memory().declare(*allocation);
    if (const auto *image = std::get_if<CreateImage>(&request)) return objects_->add(*image);
    if (auto *plan = std::get_if<Plan>(&request)) return objects_->add(std::move(*plan));
    if (const auto *release = std::get_if<Release>(&request)) {
      executor_->releaseStream(link, release->id);
      return objects_->release(release->id);
    }
    if (const auto *dismissal = std::get_if<Dismiss>(&request)) return executor_->drain(dismissal->link);
    if (const auto *load = std::get_if<Load>(&request))
      return asio::post(builders_,
                        [this, link, id = load->id, binary = std::move(payload)] { build(link, id, binary); });
    if (const auto *query = std::get_if<AskSubGroups>(&request))
      return answer(link, query->id, [&] { return objects_->answer(*query); });
    const auto &[id, memory] = std::get<Reserve>(request);
    answer(link, id, [&] { return Allocate{objects_->memory().reserve(memory), memory.size}; });
  }

  /// Runs on one of the builders.
  void build(Id link, Id id, const Bytes &binary) try {
    post([=, this, program = std::make_shared<Program>(*device_, binary)] {
      objects_->add(id, program);
      outbox_.push_back({link, Answer{id, program->loaded}});
    });
  } catch (const std::exception &) {
    post([=, this, failure = currentFailure()] { outbox_.push_back({link, Answer{id, failure}}); });
  }

  using Value = decltype(Answer::value);

  void answer(Id link, Id id, const std::function<Value()> &find) try {
    outbox_.push_back({link, Answer{id, find()}});
  } catch (const std::exception &) {
    outbox_.push_back({link, Answer{id, currentFailure()}});
  }

  void report(Executor::Result result) {
    if (result.hasPrinted)
      for (Bytes text; !(text = printout_.take()).empty();)
        outbox_.push_back({.reply = Printed{}, .payload = std::move(text)});
    Outgoing outgoing{result.link, result.done, std::move(result.bytes), result.request.isBulk};
    if (auto *forward = std::get_if<operation::Forward>(&result.request.operation); forward && !result.done.failure)
      outgoing.forward = *forward;
    outbox_.push_back(std::move(outgoing));
  }

  Printout printout_;
  Loop loop_;
  std::vector<std::function<void()>> inbox_; ///< Only for use on the loop.
  Links links_;
  uint32_t deviceCount_ = 0;
  std::shared_ptr<driver::Device> device_;
  std::optional<Objects> objects_;
  asio::thread_pool builders_{buildsAtOnce};
  std::optional<Executor> executor_;
  Failure startFailure_;
  std::vector<Outgoing> outbox_;
};

} // namespace

void runWorker(int control) {
  prctl(PR_SET_NAME, "weftd-worker");
  // Pieces come and go all the time, and would otherwise be fresh pages each time.
  mallopt(M_MMAP_THRESHOLD, 2 * limits::pieceBytes);
  mallopt(M_TRIM_THRESHOLD, 2 * limits::windowBytes);
  Assignment assignment = receiveAssignment(control);
  setLogLevel(assignment.policy.logLevel);
  // A terminal or a service manager signals the workers too. They then stop as if the listener had gone.
  static const int controlSocket = control;
  for (int number : {SIGINT, SIGTERM, SIGHUP})
    if (std::signal(number, [](int) { shutdown(controlSocket, SHUT_RD); }) == SIG_IGN) std::signal(number, SIG_IGN);
  // It is never destroyed, since the driver's threads and the loop's go on until the process ends.
  (new Worker(control, assignment))->run();
}

} // namespace weftd
