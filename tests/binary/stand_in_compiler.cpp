// Takes the place of weftc. A request's source says what to do, and its options name the file to do it with. The log of
// a success is "<process> <request number>", which tells a new answer from a cached one.
#include "binary/channel.h"
#include "binary/compiler_protocol.h"
#include "binary/digest.h"
#include "support/descriptor.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <thread>

namespace {

using namespace std::chrono_literals;
namespace fs = std::filesystem;

void waitFor(const fs::path &file) {
  for (auto waited = 0ms; waited < 60s && !fs::exists(file); waited += 5ms) std::this_thread::sleep_for(5ms);
}

std::string describeInheritance(int socket) {
  std::string found;
  for (int number = socket + 1; number < 1024; ++number)
    if (fcntl(number, F_GETFD) != -1) found += fmt::format("descriptor {}; ", number);
  sigset_t blocked;
  sigprocmask(SIG_BLOCK, nullptr, &blocked);
  if (sigismember(&blocked, SIGTERM)) found += "blocked signal; ";
  if (signal(SIGTERM, SIG_DFL) == SIG_IGN) found += "ignored signal; ";
  if (fs::current_path() != "/") found += "working directory; ";
  return found;
}

void act(int socket, const weft::CompileRequest &request, weft::Reply &reply) {
  const std::string &order = request.source;
  reply.module.bitcode = order;
  if (order == "print" || order == "crash") {
    fmt::print(stdout, "{} on stdout\n", order);
    std::fflush(stdout);
    fmt::print(stderr, "{} on stderr\n", order);
  }
  if (order == "crash") std::abort();
  if (order == "hang up") {
    shutdown(socket, SHUT_WR);
    waitFor({});
  }
  if (order == "babble") weft::sendMessage(socket, std::string(40, '\xff'));
  if (order == "throw") throw std::logic_error("an internal error");
  if (order == "fail") reply.outcome = weft::Outcome::Failure;
  if (order == "use the date") reply.repeatable = false;
  if (order == "describe") reply.log = describeInheritance(socket);
  if (order == "wait") {
    std::ofstream(request.options + " awaited").flush();
    waitFor(request.options);
  }
  if (order == "include") {
    auto header = weft::openForReading(fs::path(request.directory) / request.options).readAll();
    reply.dependencies.push_back({request.options, header ? std::optional(weft::digest(*header)) : std::nullopt});
  }
}

} // namespace

int main(int argc, char **argv) {
  if (argc != 3 || std::string_view(argv[1]) != "--serve") return EXIT_FAILURE;
  prctl(PR_SET_DUMPABLE, 0);
  int socket = static_cast<int>(std::strtol(argv[2], nullptr, 10)), served = 0;
  weft::serveRequests(socket, [&](const weft::Request &request) {
    weft::Reply reply{.outcome = weft::Outcome::Success, .log = fmt::format("{} {}", getpid(), ++served)};
    if (const auto *compile = std::get_if<weft::CompileRequest>(&request)) act(socket, *compile, reply);
    return reply;
  });
}
