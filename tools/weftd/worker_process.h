// A worker is `weftd --worker`. Over a socket pair it gets its assignment, and then the connections of its session.
#pragma once

#include "support/descriptor.h"
#include "weftd/options.h"

namespace weftd {

struct Assignment {
  Policy policy;
  uint32_t device = 0;
  Token session{};
};

/// The listener's side.
class WorkerProcess {
public:
  WorkerProcess(const Assignment &assignment, std::string client);
  WorkerProcess(const WorkerProcess &) = delete;
  /// Kills it.
  ~WorkerProcess();

  /// The caller still closes its own descriptor.
  void hand(int socket) const;
  /// Has it say farewell to its client and end.
  void stop() { control_ = {}; }
  bool hasEnded();
  /// The signal that it died of, or zero.
  int fatalSignal() const { return fatalSignal_; }

private:
  const std::string client_;
  weft::Descriptor control_;
  pid_t id_ = 0;
  int fatalSignal_ = 0;
};

// The worker's side.
Assignment receiveAssignment(int control);
/// Negative once the listener has gone.
int receiveSocket(int control);

} // namespace weftd
