#include "support/thread.h"

#include "support/error.h"

#include <csignal>
#include <system_error>
#include <thread>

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

} // namespace weft
