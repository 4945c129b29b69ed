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
  std::vector<std::future<void>> helpers;
  helpers.reserve(count);
  for (size_t index = 1; index < count; ++index) {
    try {
      auto share = std::make_shared<std::packaged_task<void()>>([&work, index] { work(index); });
      std::future<void> end = share->get_future();
      startThread(name, [share] { (*share)(); });
      helpers.push_back(std::move(end));
    } catch (const std::exception &) {
      break;
    }
  }
  std::exception_ptr failure;
  try {
    work(0);
  } catch (const std::exception &) {
    failure = std::current_exception();
  }
  for (const std::future<void> &helper : helpers) helper.wait();
  if (failure) std::rethrow_exception(failure);
  for (std::future<void> &helper : helpers) helper.get();
}

} // namespace weft
