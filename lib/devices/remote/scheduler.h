#pragma once

#include "devices/common/agenda.h"
#include "devices/remote/operations.h"
#include "devices/remote/peer.h"
#include "devices/remote/wire/connection.h"

#include <deque>
#include <map>
#include <unordered_map>

namespace weft::remote {

/// A submitted command. After its making, only the scheduler touches it.
struct Task : driver::AgendaTask {
  Task(const driver::Command &command, driver::Observer &observer) : command(command), observer(observer) {}
  bool hasEnded() const { return isSent && !unanswered && !relayed; }

  const driver::Command &command;
  driver::Observer &observer;
  Id stream = 0;
  Peer *peer = nullptr; ///< For a copy to another server.
  uint64_t submitTime = 0;
  SmallVector<Ref<Task>, 2> waits; ///< Until the scheduler has the task.

  bool isSent = false;
  Id lastPiece = 0;
  uint64_t hostEnd = 0; ///< Its key among the writers of host memory.
  uint64_t sentBytes = 0, unanswered = 0;
  uint64_t relayed = 0; ///< Pieces that the client is writing to the peer.
};

/// Sends each command as soon as those that it waits for have been sent, and leaves the waiting to the server. Only for
/// use on the connection's loop.
class Scheduler {
public:
  Scheduler(Loop &loop, Connection &connection) : loop_(loop), connection_(connection) {}

  void add(const Ref<Task> &task);
  void receive(const Done &done, std::string_view payload);
  /// Fails all commands, now and from now on.
  void abandon(const Error &error);

  /// Sends and finishes what it can.
  void settle();

  bool isWaiting() const { return !pieces_.empty() || !large_.empty(); }

  /// Adding this to a time of the server gives the client's.
  void setClockOffset(int64_t offset) { clockOffset_ = offset; }

private:
  /// A command on the wire. A large transfer has many.
  struct Piece {
    Ref<Task> task;
    Interval bytes;
    bool isDetour = false; ///< A piece for a peer that the server sends to the client instead.
  };

  void findHazards(Task &task);
  void start(const Ref<Task> &task);
  void runOnHost(const Ref<Task> &task);
  /// True once all of it is sent.
  bool sendPiece(const Ref<Task> &task);
  void send(Submit submit, Piece piece, Bytes payload = {});
  /// Writes the bytes of a detour to the peer.
  void relay(const Piece &piece, std::string_view payload);
  /// All of it has gone to the server, or never will.
  void markSent(Task &task);
  void finish(Task &task);
  void noteTimes(Task &task, const Done &done);

  Loop &loop_;
  Connection &connection_;
  std::optional<Error> failure_;
  uint64_t unansweredBytes_ = 0;
  Id lastPiece_ = 0;
  int64_t clockOffset_ = 0;

  driver::Agenda<Task> agenda_;
  std::deque<Ref<Task>> small_, large_;
  std::unordered_map<Id, Piece> pieces_;
  /// Disjoint ranges of the host's memory, by their ends: the start of each, and the last unfinished command that may
  /// write it.
  std::map<uint64_t, std::pair<uint64_t, Task *>> hostWriters_;
};

} // namespace weft::remote
