#include "binary/compiler_limits.h"

#include "support/arithmetic.h"
#include "support/settings.h"

#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <new>

namespace weft {
namespace {

/// Linux leaves 128 MiB free below the stack, whatever its limit was at the start.
constexpr rlim_t stackBytes = rlim_t{96} << 20;

// Ready for the signal handlers, which cannot format.
std::string timeMessage, memoryMessage;
uintptr_t stackTop;

[[noreturn]] void refuse(std::string_view message) {
  std::ignore = write(STDERR_FILENO, message.data(), message.size());
  _exit(limitExitStatus);
}

void setLimit(int resource, rlim_t value) {
  rlimit limit{};
  getrlimit(resource, &limit);
  limit.rlim_cur = std::min(value, limit.rlim_max);
  setrlimit(resource, &limit);
}

/// Any other fault comes again, with the default action.
void onFault(int, siginfo_t *fault, void *) {
  if (stackTop - reinterpret_cast<uintptr_t>(fault->si_addr) < stackBytes + (1 << 20))
    refuse("the program nests too deeply: the compiler's stack of 96 MiB is full\n");
  std::raise(SIGSEGV);
}

} // namespace

void limitCompilerMemory() {
  if (uint64_t megabytes = number(Setting::CompileMegabytes)) {
    memoryMessage = fmt::format("the compiler needs more memory than the {} MiB of WEFT_COMPILE_MB\n", megabytes);
    setLimit(RLIMIT_DATA, saturatingMultiply(megabytes, 1 << 20));
    std::set_new_handler([] { refuse(memoryMessage); });
  }

  stackTop = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  setLimit(RLIMIT_STACK, stackBytes);
  static std::array<char, 64 << 10> spare;
  const stack_t spareStack{.ss_sp = spare.data(), .ss_size = spare.size()};
  sigaltstack(&spareStack, nullptr);
  struct sigaction action{};
  action.sa_sigaction = onFault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESETHAND;
  sigaction(SIGSEGV, &action, nullptr);
}

CompileTimer::CompileTimer() {
  uint64_t seconds = std::min<uint64_t>(number(Setting::CompileSeconds), INT32_MAX);
  timeMessage = fmt::format("the compiler needs more time than the {} s of WEFT_COMPILE_SECONDS\n", seconds);
  std::signal(SIGALRM, [](int) { refuse(timeMessage); });
  alarm(seconds);
}

CompileTimer::~CompileTimer() { alarm(0); }

} // namespace weft
