#pragma once

#include "devices/remote/scheduler.h"

#include <future>
#include <map>

namespace weft::remote {

/// The client's side of one device on a server. Any thread may call any method. Requests arrive in the order of the
/// calls, except that commands may be overtaken.
class Session {
public:
  /// Starts to connect.
  Session(const Address &server, const Key &key, uint32_t device);
  ~Session();

  /// Only once, and first. Throws the reason if there is no such device.
  Description describe();

  /// Starts another session with the same device.
  std::unique_ptr<Session> successor() const { return std::make_unique<Session>(server_, key_, device_); }
  /// Asks the server whether the session has ended. Throws if the server cannot be reached, though the session may
  /// live.
  bool isLost();

  const Address &server() const { return server_; }
  const Token &token() const { return token_; }
  const std::string &fabric() const { return fabric_; }
  Id newId() { return ++lastId_; }

  /// Waits a moment for others to join it, unless `flush` or `assist` comes first.
  void send(const Request &request, Bytes payload = {});
  void release(Id id) noexcept;
  void submit(Ref<Task> task);
  void flush() noexcept;
  void assist(const Task &task);

  /// Waits for the answer. Throws if it is a failure.
  template <class Value, class Question> Value ask(const Question &question, Bytes payload = {}) {
    return std::get<Value>(await(call(question.id, question, std::move(payload))).value);
  }

private:
  struct Item {
    Ref<Task> task;
    Bytes request, payload;
  };

  std::future<Answer> call(Id id, const Request &request, Bytes payload);
  Answer await(std::future<Answer> future);
  void add(Item item);
  void schedule();
  /// Only once. The result is ready when the server knows, or cannot be told.
  std::future<void> leave();

  /// Tells the servers that the process ends, so that they need not wait for it to come back.
  [[gnu::destructor]] static void leaveAll();

  // These run on the loop.
  void drain();
  void receive(Reply &reply, Bytes &payload);
  void lose(const std::string &cause);

  const Address server_;
  const Key key_;
  const uint32_t device_;
  const std::string fabric_;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::atomic<Id> lastId_ = 0;
  Token token_{};
  std::future<Answer> description_;
  std::promise<void> lost_;

  std::mutex mutex_;
  std::vector<Item> inbox_;
  bool isUrgent_ = false;
  std::map<Id, std::promise<Answer>> calls_;
  std::optional<Error> failure_;

  Loop loop_;
  std::optional<Connection> connection_;
  std::optional<Scheduler> scheduler_;
  bool isLingering_ = false;
};

} // namespace weft::remote
