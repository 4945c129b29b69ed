#include "support/thread.h"

#include "support/error.h"

#include <csignal>
#include <future>
#include <system_error>
#include <thread>
#include <vector>

namespace weft {
namespace {

/// A new thread inherits its creator's mask. Faults stay open, so that the application's crash handler sees them.
class BlockedSignals {
public:
  BlockedSignals() {
    sigset_t blocked;
    sigfillset(&blocked);
    for (int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP}) sigdelset(&blocked, fault);
    pthread_sigmask(SIG_SETMASK, &blocked, &previous_);
  }
  ~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

private:
  sigset_t previous_;
};

} // namespace

void startThread(const char *name, std::function<void()> body) try {
  BlockedSignals blocked;
  std::thread thread(std::move(body));
  pthread_setname_np(thread.native_handle(), name);
  thread.detach();
} catch (const std::system_error &error) {
  fail(CL_OUT_OF_RESOURCES, "cannot start a thread: {}", error.what());
}

void runOnThreads(const char *name, size_t count, const std::function<void(size_t)> &work) {
  // The destructor of each waits for its thread to end.
  std::vector<std::future<void>> helpers;
  for (size_t index = 1; index < count; ++index) {
    try {
      BlockedSignals blocked;
      helpers.push_back(std::async(std::launch::async, [&, index] {
        pthread_setname_np(pthread_self(), name);
        work(index);
      }));
    } catch (const std::system_error &) {
      break;
    }
  }
  work(0);
  for (std::future<void> &helper : helpers) helper.get();
}

} // namespace weft
