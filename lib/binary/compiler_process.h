#pragma once

#include "binary/compiler_program.h"
#include "binary/compiler_protocol.h"
#include "support/descriptor.h"

namespace weft {

/// A running weftc, for one thread at a time. Failures are thrown as std::runtime_error, worded for the build log.
class CompilerProcess {
public:
  explicit CompilerProcess(CompilerProgram program);
  CompilerProcess(const CompilerProcess &) = delete;
  CompilerProcess &operator=(const CompilerProcess &) = delete;
  ~CompilerProcess() { stop(); }

  /// False if it runs another program, has died, or lost its descriptors to the application.
  bool canServe(const CompilerProgram &program);

  /// After a failure the process is of no more use.
  Reply ask(const Request &request);

private:
  bool reap(bool block);
  void stop();
  bool awaitReply();
  [[noreturn]] void stopAndThrow(std::string_view cause);

  CompilerProgram program_;
  const pid_t owner_; ///< A fork of the application must leave the connection alone.
  Descriptor socket_;
  Descriptor output_;         ///< Its standard output and error: a file in memory, which never makes it wait.
  pid_t id_ = 0;              ///< Of the process that was started, which soon leaves the work to another; then zero.
  std::optional<int> status_; ///< Unknown if the application ignores SIGCHLD or has collected it.
};

} // namespace weft
