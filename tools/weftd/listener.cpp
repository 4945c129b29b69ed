#include "weftd/listener.h"

#include "devices/remote/wire/connection.h"
#include "devices/remote/wire/handshake.h"
#include "devices/remote/wire/limits.h"
#include "support/error.h"
#include "weftd/announcement.h"
#include "weftd/worker_process.h"

#include <asio/detached.hpp>
#include <asio/redirect_error.hpp>
#include <asio/signal_set.hpp>

#include <cstring>
#include <list>
#include <map>

namespace weftd {
namespace {

using asio::use_awaitable;
using asio::ip::tcp;

std::string nameOf(const tcp::endpoint &endpoint) { return toText({endpoint.address().to_string(), endpoint.port()}); }

class Listener {
public:
  explicit Listener(const Options &options) : options_(options) {
    const auto &[host, port] = options.address;
    try {
      acceptor_ = tcp::acceptor(context_, *tcp::resolver(context_).resolve(host, std::to_string(port)).begin());
    } catch (const std::system_error &error) {
      throw std::runtime_error(fmt::format("cannot listen on {}: {}", toText(options.address), error.code().message()));
    }
  }

  void run() {
    asio::co_spawn(context_, accept(), asio::detached);
    asio::co_spawn(context_, watchSignals(), asio::detached);
    if (const tcp::endpoint own = acceptor_.local_endpoint(); options_.announces) {
      require(!own.address().is_loopback(), CL_INVALID_VALUE,
              "--announce needs an address that others can reach: give one with -a");
      announce({own.address().is_unspecified() ? "" : own.address().to_string(), own.port()});
    }
    fmt::print("Listening on {}\n", nameOf(acceptor_.local_endpoint()));
    std::fflush(stdout);
    context_.run();
  }

private:
  asio::awaitable<void> watchSignals() {
    while (co_await signals_.async_wait(use_awaitable) == SIGCHLD) reap();
    isStopping_ = true;
    for (const auto &[session, worker] : workers_) worker->stop();
    // Those that are left then are killed.
    asio::steady_timer deadline(context_, 2 * limits::stopTime);
    deadline.async_wait([this](std::error_code) { context_.stop(); });
    for (; !workers_.empty(); reap()) co_await signals_.async_wait(use_awaitable);
    context_.stop();
  }

  void reap() {
    std::erase_if(workers_, [this](const auto &entry) {
      const auto &[session, worker] = entry;
      if (!worker->hasEnded()) return false;
      if (worker->fatalSignal()) deaths_.emplace_back(session, worker->fatalSignal());
      if (deaths_.size() > options_.maxSessions) deaths_.pop_front();
      return true;
    });
  }

  asio::awaitable<void> accept() {
    while (true) {
      std::error_code error;
      tcp::endpoint peer;
      Socket socket(context_);
      co_await acceptor_.async_accept(socket, peer, asio::redirect_error(use_awaitable, error));
      if (!error) {
        greet(std::move(socket), nameOf(peer));
        continue;
      }
      log(Level::Warning, "cannot accept a connection: " + error.message());
      co_await asio::steady_timer(context_, limits::redialInterval).async_wait(use_awaitable);
    }
  }

  void greet(Socket socket, const std::string &peer) {
    // The oldest goes, so that strangers who sit idle cannot keep a client out.
    auto isOpen = [](const Handshake &handshake) { return handshake.socket().is_open(); };
    if (std::ranges::count_if(handshakes_, isOpen) >= limits::handshakes)
      std::ranges::find_if(handshakes_, isOpen)->abandon(fmt::format("over {} handshakes at once", limits::handshakes));
    auto handshake =
        handshakes_.emplace(handshakes_.end(), std::move(socket), options_.policy.key, Handshake::Side::Server);
    asio::co_spawn(context_, admit(*handshake, peer), [=, this](const std::exception_ptr &failure) {
      if (failure) log(Level::Warning, fmt::format("refused {}: {}", peer, handshake->explain(failure)));
      handshakes_.erase(handshake);
    });
  }

  asio::awaitable<void> admit(Handshake &handshake, std::string peer) {
    co_await handshake.secure();
    Bytes hello = co_await handshake.receive();
    Admission admission{.graceSeconds = options_.policy.graceSeconds};
    try {
      admission.session = sessionFor(decode<Hello>(hello), peer);
    } catch (const std::exception &error) {
      admission.refusal = error.what();
    }
    co_await handshake.send(encode(admission));
    if (!admission.refusal.empty()) throw std::runtime_error(admission.refusal);
    if (auto worker = workers_.find(admission.session); worker != workers_.end())
      worker->second->hand(handshake.socket().native_handle());
  }

  Token sessionFor(const Hello &hello, const std::string &peer) {
    require(hello.version == protocolVersion, CL_DEVICE_NOT_FOUND,
            "the server speaks version {} of the protocol, and the client version {}", protocolVersion, hello.version);
    require(!isStopping_, CL_DEVICE_NOT_FOUND, "weftd is stopping");
    if (hello.session) {
      for (const auto &[session, signal] : deaths_)
        require(session != *hello.session, CL_DEVICE_NOT_FOUND, "the session has ended: its worker died: {}",
                strsignal(signal));
      require(workers_.contains(*hello.session), CL_DEVICE_NOT_FOUND,
              "the session has ended: weftd has restarted, or the worker gave up waiting");
      return *hello.session;
    }
    require(workers_.size() < options_.maxSessions, CL_DEVICE_NOT_FOUND, "the server is at its limit of {} sessions",
            options_.maxSessions);
    Assignment assignment{options_.policy, hello.device};
    fillRandomly(assignment.session);
    workers_.emplace(assignment.session, std::make_unique<WorkerProcess>(assignment, peer));
    return assignment.session;
  }

  const Options &options_;
  asio::io_context context_{1};
  asio::signal_set signals_{context_, SIGTERM, SIGINT, SIGCHLD};
  tcp::acceptor acceptor_{context_};
  std::list<Handshake> handshakes_; ///< Oldest first.
  std::map<Token, std::unique_ptr<WorkerProcess>> workers_;
  std::list<std::pair<Token, int>> deaths_; ///< The latest sessions that a signal ended, for their clients to learn.
  bool isStopping_ = false;
};

} // namespace

void runListener(const Options &options) { Listener(options).run(); }

} // namespace weftd
