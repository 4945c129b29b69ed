#include "devices/remote/scheduler.h"

#include "devices/remote/wire/limits.h"
#include "support/clock.h"
#include "support/current_error.h"
#include "support/thread.h"

namespace weft::remote {
namespace {

/// The host's bytes that a command may touch on one side.
Interval hostBytes(const driver::Command &command, driver::Endpoint driver::Copy::*side) {
  if (isForHost(command)) return {0, UINT64_MAX};
  const driver::Copy *copy = asTransfer(command);
  return copy && isOnHost(copy->*side) ? (copy->*side).region.bounds() : Interval{};
}

uint64_t transferredBytes(const driver::Command &command) {
  const driver::Copy *copy = asTransfer(command);
  return copy ? volume(copy->source.region.extent) : 0;
}

} // namespace

void Scheduler::add(const Ref<Task> &task) {
  for (const Ref<Task> &earlier : task->waits) {
    // The server never learns how these end.
    const bool needsEnd = isForHost(task->command) || isForHost(earlier->command) || earlier->peer;
    task->follow(*earlier, needsEnd ? Task::Need::End : Task::Need::Issue);
  }
  task->waits.clear();
  findHazards(*task);
  task->seal();
  agenda_.note(*task);
}

/// The server cannot order what happens to the host's memory, and any earlier command may be a wait of a wait.
void Scheduler::findHazards(Task &task) {
  Interval source = hostBytes(task.command, &driver::Copy::source),
           target = hostBytes(task.command, &driver::Copy::target);
  Interval used = target.size() ? target : source;
  if (!used.size()) return;
  auto first = hostWriters_.upper_bound(used.begin), last = first;
  for (; last != hostWriters_.end() && last->second.first < used.end; ++last)
    task.follow(*last->second.second, Task::Need::Turn);
  if (!target.size()) return;
  // It ends after those, and so can stand for them.
  if (first != last)
    target = {std::min(target.begin, first->second.first), std::max(target.end, std::prev(last)->first)};
  hostWriters_.erase(first, last);
  hostWriters_[task.hostEnd = target.end] = {target.begin, &task};
}

void Scheduler::settle() {
  for (bool isBusy = true; isBusy;) {
    agenda_.catchUp(std::bind_front(&Scheduler::start, this), std::bind_front(&Scheduler::finish, this));
    isBusy = !small_.empty() && unansweredBytes_ < 2 * limits::windowBytes;
    if (isBusy) {
      sendPiece(small_.front());
      small_.pop_front();
    } else if (!large_.empty() && unansweredBytes_ < limits::windowBytes && !connection_.isBacklogged()) {
      // Large transfers take turns.
      if (!sendPiece(large_.front())) large_.push_back(large_.front());
      large_.pop_front();
      isBusy = true;
    }
  }
  connection_.flush();
}

void Scheduler::start(const Ref<Task> &task) {
  if (!task->completion.error) task->completion.error = failure_;
  if (task->completion.error) return markSent(*task);
  if (isForHost(task->command)) return runOnHost(task);
  (transferredBytes(task->command) > limits::pieceBytes ? large_ : small_).push_back(task);
}

/// On a thread of its own, since it may take any time.
void Scheduler::runOnHost(const Ref<Task> &task) {
  auto end = [this, task](const driver::Completion &completion) {
    task->completion = completion;
    markSent(*task);
    agenda_.note(*task);
  };
  try {
    startThread("weft-host", [this, end, &command = task->command] {
      driver::Completion completion{.startTime = hostTime()};
      try {
        driver::runOnHost(command);
      } catch (const std::exception &) {
        completion.error = currentError();
      }
      completion.endTime = hostTime();
      loop_.hurry([=, this] { end(completion), settle(); });
    });
  } catch (const Error &error) {
    end({error});
  }
}

bool Scheduler::sendPiece(const Ref<Task> &task) {
  uint64_t total = transferredBytes(task->command);
  Submit submit{.id = ++lastPiece_, .stream = task->stream, .isBulk = total > limits::pieceBytes};
  if (task->lastPiece) {
    submit.waits.push_back(task->lastPiece);
  } else {
    for (const Ref<driver::Task> &awaited : task->awaited())
      if (const auto &earlier = static_cast<const Task &>(*awaited);
          earlier.lastPiece && (earlier.unanswered || earlier.completion.error))
        submit.waits.push_back(earlier.lastPiece);
  }

  Interval bytes{task->sentBytes, task->sentBytes};
  Bytes payload;
  bool isDetour = task->peer && !task->peer->isReachable();
  if (const driver::Copy *copy = asTransfer(task->command)) {
    bool isWrite = isOnHost(copy->source);
    Region piece = pieceOf(wireRegion(isWrite ? copy->target : copy->source), bytes.begin, limits::pieceBytes);
    task->sentBytes = bytes.end += volume(piece.extent);
    if (isWrite) {
      submit.operation = operation::Write{piece};
      payload = gather(copy->source.region, bytes, submit.isBulk ? connection_.bypass().takeSpare() : Bytes());
    } else if (copy->peer && !isDetour) {
      submit.operation =
          operation::Forward{piece, pieceOf(wireRegion(copy->target), bytes.begin, bytes.size()), task->peer->id(),
                             static_cast<const Memory *>(copy->target.memory)->allocation};
    } else {
      submit.operation = operation::Read{piece};
    }
  } else {
    submit.operation = operationOf(task->command);
  }

  task->lastPiece = submit.id;
  send(std::move(submit), {task, bytes, isDetour}, std::move(payload));
  if (task->sentBytes == total) markSent(*task);
  return task->sentBytes == total;
}

void Scheduler::send(Submit submit, Piece piece, Bytes payload) {
  ++piece.task->unanswered;
  unansweredBytes_ += limits::commandBytes + piece.bytes.size();
  pieces_.emplace(submit.id, std::move(piece));
  connection_.send(encode<Request>(std::move(submit)), std::move(payload), Payload::Data);
}

void Scheduler::receive(const Done &done, std::string_view payload) {
  auto found = pieces_.find(done.id);
  require(found != pieces_.end(), CL_OUT_OF_RESOURCES, "the server reports on a command that it was not given");
  const auto &[task, bytes, isDetour] = found->second;
  const driver::Copy *copy = asTransfer(task->command);
  if (done.failure) {
    if (!task->completion.error) task->completion.error.emplace(std::min(done.failure->code, -1), done.failure->cause);
  } else if (done.isUndelivered && task->peer) {
    task->peer->dismiss();
    operation::Read again{pieceOf(wireRegion(copy->source), bytes.begin, bytes.size())};
    send({.id = ++lastPiece_, .stream = task->stream, .operation = again, .isBulk = true}, {task, bytes, true});
  } else if (isDetour || (copy && isOnHost(copy->target))) {
    require(payload.size() == bytes.size(), CL_OUT_OF_RESOURCES, "the server sent {} bytes for a read of {}",
            payload.size(), bytes.size());
    isDetour ? relay(found->second, payload) : scatter(payload, copy->target.region, bytes.begin);
  }
  if (task->submitTime) noteTimes(*task, done);
  unansweredBytes_ -= limits::commandBytes + bytes.size();
  if (--task->unanswered == 0) agenda_.note(*task);
  pieces_.erase(done.id);
}

void Scheduler::relay(const Piece &piece, std::string_view payload) {
  Task &task = *piece.task;
  Region target = pieceOf(wireRegion(asTransfer(task.command)->target), piece.bytes.begin, payload.size());
  task.peer->write(target, Bytes(payload), [this, piece](const std::optional<Error> &error) {
    loop_.hurry([=, this] {
      if (!piece.task->completion.error) piece.task->completion.error = error;
      unansweredBytes_ -= piece.bytes.size();
      --piece.task->relayed;
      agenda_.note(*piece.task);
      settle();
    });
  });
  ++task.relayed;
  unansweredBytes_ += piece.bytes.size();
}

/// The clocks drift, and the first estimate of their offset is rough. Each command corrects it as far as it must, to
/// lie between its submission and now.
void Scheduler::noteTimes(Task &task, const Done &done) {
  auto now = static_cast<int64_t>(hostTime()), submitted = static_cast<int64_t>(task.submitTime);
  auto started = static_cast<int64_t>(done.started), ended = static_cast<int64_t>(done.ended);
  if (!done.failure) clockOffset_ = std::min(std::max(clockOffset_, submitted - started), now - ended);
  auto own = [&](int64_t time) -> uint64_t { return std::clamp(time + clockOffset_, submitted, now); };
  if (!task.completion.startTime) task.completion.startTime = own(started);
  task.completion.endTime = std::max(task.completion.endTime, own(ended));
}

void Scheduler::abandon(const Error &error) {
  failure_ = error;
  auto fail = [&](const Ref<Task> &task) {
    // The server may outlive the connection, and must not write to the peer after the command has ended.
    if (task->peer) task->peer->dismiss();
    task->completion.error = error;
    task->unanswered = 0;
    markSent(*task);
    agenda_.note(*task);
  };
  for (const auto &[id, piece] : std::exchange(pieces_, {})) fail(piece.task);
  for (auto *queue : {&small_, &large_}) std::ranges::for_each(std::exchange(*queue, {}), fail);
}

void Scheduler::markSent(Task &task) {
  if (!std::exchange(task.isSent, true)) agenda_.markIssued(task);
}

void Scheduler::finish(Task &task) {
  auto &[error, start, end] = task.completion;
  if (task.submitTime && !error) {
    // The server measures a duration well, and its place in time only roughly.
    uint64_t duration = end - start;
    start = std::max(start, task.earliestStart());
    end = std::min(start + duration, hostTime());
  }
  if (auto own = hostWriters_.find(task.hostEnd); own != hostWriters_.end() && own->second.second == &task)
    hostWriters_.erase(own);
  agenda_.markFinished(task);
  if (!error) task.observer.started();
  task.observer.finished(task.completion);
}

} // namespace weft::remote
