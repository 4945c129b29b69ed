#pragma once

#include "devices/remote/wire/connection.h"
#include "weftd/worker_process.h"

#include <map>

namespace weftd {

struct Outgoing {
  Id link = 0;
  Reply reply;
  Bytes payload;
  bool isBulk = false;
  /// If set, the payload goes to the peer, and the reply waits until it has been written there.
  std::optional<operation::Forward> forward;
};

/// A worker's links: from its client, from the peers that write to it, and to those that it writes to. Apart from its
/// making, only for use on the loop.
class Links {
public:
  using Receiver = std::function<void(Id link, Request request, Bytes payload)>;

  /// `receive` gets the requests that concern the device.
  Links(Loop &loop, const Assignment &assignment, Receiver receive);

  void accept(int socket);
  void send(std::vector<Outgoing> replies);
  /// Tells each caller why the session ends. The process ends when they have hung up, or after `limits::stopTime`.
  void end(Level level, const std::string &cause);

private:
  struct Caller {
    std::shared_ptr<Link> link;
    std::deque<Outgoing> bulk; ///< They wait here, where others can overtake them.
    bool isDismissed = false;
  };

  struct Peer {
    std::optional<Connection> connection;
    Id lastId = 0;
    std::map<Id, Reply> pending; ///< What the client gets once the peer has replied.
  };

  Caller &caller(Id link);
  void receive(Id link, std::string_view message, Bytes &payload);
  void flush(Caller &caller);
  void awaitClient(std::chrono::seconds time);
  void exitIfAlone() const;

  void meet(const Meet &request);
  void forward(const operation::Forward &forward, Outgoing &outgoing);
  /// Passes on what the peer has replied, or that it never will.
  void conclude(Reply reply, const std::optional<Failure> &failure, bool isUndelivered = false);

  Loop &loop_;
  const Assignment assignment_;
  const Receiver receive_;
  std::map<Id, Caller> callers_;
  std::map<Id, Peer> peers_;
  uint64_t clientVisits_ = 0;
  std::optional<int> exitStatus_; ///< Set once the session is ending.
};

} // namespace weftd
