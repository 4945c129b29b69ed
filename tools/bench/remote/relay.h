#pragma once

#include "bench/remote/loopback.h"

#include <atomic>
#include <chrono>
#include <functional>
#include <list>
#include <mutex>
#include <thread>
#include <vector>

namespace weft::bench {

/// Passes connections on to another port of loopback, as a network would: late, or not at all.
class Relay {
public:
  /// Sees the bytes of one direction of one connection before they are passed on.
  using Tap = std::function<void(std::string_view)>;

  /// `delay` is added in each direction. `newTap` is called twice for each connection: first for the way to the target.
  explicit Relay(uint16_t target, std::chrono::microseconds delay = {}, std::function<Tap()> newTap = {});
  ~Relay();

  uint16_t port() const { return listener_.port; }

  /// Breaks the present connections from the `first` on, and loses what is under way.
  void cut(size_t first = 0);
  /// Drops all that the present connections carry from now on, and tells neither end.
  void muffle();
  /// Whether new connections are closed at once.
  void setRefusing(bool isRefusing) { isRefusing_ = isRefusing; }

  /// Of the connections that have been relayed, in order: the bytes to the target and from it.
  std::vector<std::pair<uint64_t, uint64_t>> traffic() const;

private:
  struct Pair {
    Descriptor client, server;
    std::atomic<bool> isMuffled = false;
    std::atomic<uint64_t> up = 0, down = 0;
    std::jthread upward, downward;
  };

  void carry(Pair &pair, bool isUpward, const Tap &tap);

  const uint16_t target_;
  const std::chrono::microseconds delay_;
  const Listener listener_;
  std::atomic<bool> isRefusing_ = false;
  mutable std::mutex mutex_;
  std::list<Pair> pairs_;
  std::thread acceptor_;
};

} // namespace weft::bench
