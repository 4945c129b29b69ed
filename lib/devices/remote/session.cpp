#include "devices/remote/session.h"

#include "devices/remote/wire/limits.h"
#include "support/clock.h"
#include "support/log.h"
#include "support/settings.h"

#include <openssl/ssl.h>
#include <unistd.h>

#include <cstdio>
#include <set>

namespace weft::remote {
namespace {

using namespace std::chrono_literals;

/// How long a request that nobody has flushed waits for others, and how many of them make a batch in any case.
constexpr std::chrono::microseconds lingerTime = 200us;
constexpr size_t batchSize = 128;

struct Registry {
  std::mutex mutex;
  std::set<Session *> sessions;
  pid_t owner = 0; ///< A forked child shares the sockets, and must leave them alone.
} &registry = *new Registry;

} // namespace

Session::Session(const Address &server, const Key &key, uint32_t device)
    : server_(server), key_(key), device_(device), fabric_(text(Setting::RemoteFabric)),
      loop_(
          [this](const std::exception &error) { connection_ ? connection_->lose(error.what()) : lose(error.what()); }) {
  // If the application set OpenSSL up first, it will be torn down during exit, and must not be in use by then.
  [[maybe_unused]] static const bool isReady =
      OPENSSL_init_ssl(OPENSSL_INIT_NO_ATEXIT, nullptr) && OPENSSL_atexit(leaveAll);
  Id id = newId();
  description_ = calls_[id].get_future();
  std::lock_guard registration(registry.mutex);
  registry.sessions.insert(this);
  registry.owner = getpid();
  // Last, since the loop uses the members from here on.
  loop_.post([=, this] {
    connection_.emplace(loop_, server_, key_, Hello{.device = device_}, 0,
                        Connection::Handlers{.received = std::bind_front(&Session::receive, this),
                                             .settled = [this] { scheduler_->settle(); },
                                             .isWaiting =
                                                 [this] {
                                                   std::lock_guard lock(mutex_);
                                                   return scheduler_->isWaiting() || !calls_.empty();
                                                 },
                                             .lost = std::bind_front(&Session::lose, this)},
                        fabric_);
    scheduler_.emplace(loop_, *connection_);
    connection_->send(encode<Request>(Describe{id}));
  });
}

Session::~Session() {
  if (std::lock_guard lock(registry.mutex); registry.sessions.erase(this)) leave().wait_for(2 * limits::farewellTime);
  loop_.stop();
}

std::future<void> Session::leave() {
  loop_.post([this] { connection_->leave(); });
  loop_.hurry();
  return lost_.get_future();
}

void Session::leaveAll() {
  if (registry.owner != getpid()) return;
  std::lock_guard lock(registry.mutex);
  std::vector<std::future<void>> departures;
  std::ranges::transform(std::exchange(registry.sessions, {}), std::back_inserter(departures), &Session::leave);
  auto deadline = std::chrono::steady_clock::now() + 2 * limits::farewellTime;
  for (const std::future<void> &departure : departures) departure.wait_until(deadline);
}

Description Session::describe() {
  require(description_.wait_until(start_ + limits::startTime) == std::future_status::ready, CL_DEVICE_NOT_FOUND,
          "the server's OpenCL driver did not start within {} seconds", limits::startTime.count());
  return std::get<Description>(await(std::move(description_)).value);
}

bool Session::isLost() {
  auto hasFailed = [this] {
    std::lock_guard lock(mutex_);
    return failure_.has_value();
  };
  // A callback that runs on the loop cannot wait for an answer.
  if (hasFailed() || loop_.isRunningOnThisThread()) return hasFailed();
  auto start = std::chrono::steady_clock::now();
  try {
    Id id = newId();
    std::future<Answer> answer = call(id, Ping{id}, {});
    while (answer.wait_for(limits::redialInterval / 4) != std::future_status::ready)
      require(!connection_->hasFailedSince(start) && std::chrono::steady_clock::now() < start + limits::startTime,
              CL_DEVICE_NOT_AVAILABLE, "the server {} cannot be reached", toText(server_));
  } catch (const Error &) {
    if (!hasFailed()) throw;
  }
  return hasFailed();
}

std::future<Answer> Session::call(Id id, const Request &request, Bytes payload) {
  require(!loop_.isRunningOnThisThread(), CL_INVALID_OPERATION, "a callback cannot wait for a server");
  std::unique_lock lock(mutex_);
  if (failure_) throw Error(*failure_);
  std::future<Answer> answer = calls_[id].get_future();
  lock.unlock();
  try {
    send(request, std::move(payload));
  } catch (const Error &) {
    lock.lock();
    calls_.erase(id);
    throw;
  }
  flush();
  return answer;
}

Answer Session::await(std::future<Answer> future) {
  Answer answer = future.get();
  if (const auto *failure = std::get_if<Failure>(&answer.value)) throw Error(failure->code, failure->cause);
  return answer;
}

void Session::send(const Request &request, Bytes payload) {
  Bytes message = encode(request);
  require(message.size() <= limits::messageBytes && payload.size() <= limits::payloadBytes, CL_OUT_OF_RESOURCES,
          "a message of {} bytes with a payload of {} is over the server's limits of {} and {}", message.size(),
          payload.size(), limits::messageBytes, limits::payloadBytes);
  add({.request = std::move(message), .payload = std::move(payload)});
}

void Session::release(Id id) noexcept try { send(Release{id}); } catch (const std::exception &error) {
  log(error.what()); // The server frees it with the session.
}

void Session::submit(Ref<Task> task) { add({std::move(task)}); }

void Session::add(Item item) {
  std::unique_lock lock(mutex_);
  inbox_.push_back(std::move(item));
  size_t size = inbox_.size();
  lock.unlock();
  if (size == batchSize) return flush();
  if (size > 1) return;
  loop_.post([this] {
    if (std::lock_guard lock(mutex_); isUrgent_ || inbox_.empty() || std::exchange(isLingering_, true)) return;
    loop_.postAfter(lingerTime, [this] { isLingering_ = false, drain(); });
  });
}

void Session::schedule() {
  if (std::lock_guard lock(mutex_); inbox_.empty() || std::exchange(isUrgent_, true)) return;
  loop_.post([this] { drain(); });
}

void Session::flush() noexcept try {
  schedule();
  loop_.hurry();
} catch (const std::exception &error) {
  log(error.what());
}

void Session::assist(const Task &task) {
  loop_.assist([this] { drain(); }, [&] { return task.state() == Task::State::Finished; });
}

void Session::drain() {
  std::unique_lock lock(mutex_);
  std::vector<Item> items = std::exchange(inbox_, {});
  isUrgent_ = false;
  lock.unlock();
  for (auto &[task, request, payload] : items)
    task ? scheduler_->add(task) : connection_->send(request, std::move(payload));
  scheduler_->settle();
}

void Session::receive(Reply &reply, Bytes &payload) {
  if (const auto *done = std::get_if<Done>(&reply)) return scheduler_->receive(*done, payload);
  auto *answer = std::get_if<Answer>(&reply);
  if (!answer) {
    std::fwrite(payload.data(), 1, payload.size(), stdout);
    std::fflush(stdout);
    return;
  }
  if (const auto *description = std::get_if<Description>(&answer->value)) {
    token_ = connection_->session();
    scheduler_->setClockOffset(hostTime() - description->time);
  }
  std::lock_guard lock(mutex_);
  if (auto call = calls_.extract(answer->id)) call.mapped().set_value(std::move(*answer));
}

void Session::lose(const std::string &cause) {
  bool wasOpen = token_ != Token{};
  Error error(CL_OUT_OF_RESOURCES, wasOpen ? fmt::format("the server {} is lost: {}", toText(server_), cause) : cause);
  std::unique_lock lock(mutex_);
  failure_ = error;
  for (auto &[id, promise] : std::exchange(calls_, {})) promise.set_value({id, Failure{error.code(), error.what()}});
  lock.unlock();
  lost_.set_value();
  if (!scheduler_) return;
  scheduler_->abandon(error);
  // This may have been called from the midst of the scheduler's work.
  loop_.post([this] { scheduler_->settle(); });
}

} // namespace weft::remote
