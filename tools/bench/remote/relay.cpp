#include "bench/remote/relay.h"

#include <poll.h>
#include <sys/socket.h>

#include <deque>

namespace weft::bench {
namespace {

using Clock = std::chrono::steady_clock;

void hangUp(const Descriptor &socket) { shutdown(socket.number(), SHUT_RDWR); }

} // namespace

Relay::Relay(uint16_t target, std::chrono::microseconds delay, std::function<Tap()> newTap)
    : target_(target), delay_(delay) {
  acceptor_ = std::thread([this, newTap = std::move(newTap)] {
    for (Descriptor client; (client = listener_.accept()).isOpen(); client = {}) {
      if (isRefusing_) continue;
      std::lock_guard lock(mutex_);
      Pair &pair = pairs_.emplace_back();
      pair.client = std::exchange(client, {});
      pair.server = connectTo(target_);
      pair.upward = std::jthread([this, &pair, tap = newTap ? newTap() : Tap()] { carry(pair, true, tap); });
      pair.downward = std::jthread([this, &pair, tap = newTap ? newTap() : Tap()] { carry(pair, false, tap); });
    }
  });
}

Relay::~Relay() {
  hangUp(listener_.socket);
  acceptor_.join();
  cut();
}

void Relay::carry(Pair &pair, bool isUpward, const Tap &tap) {
  const Descriptor &from = isUpward ? pair.client : pair.server, &to = isUpward ? pair.server : pair.client;
  std::deque<std::pair<Clock::time_point, std::string>> underWay;
  std::string buffer(64 << 10, '\0');
  for (bool isOpen = from.isOpen(); isOpen || !underWay.empty();) {
    std::chrono::nanoseconds left = underWay.empty() ? std::chrono::hours(1) : underWay.front().first - Clock::now();
    timespec timeout{left.count() / 1'000'000'000, left.count() % 1'000'000'000};
    pollfd readable{.fd = isOpen ? from.number() : -1, .events = POLLIN};
    if (left.count() <= 0) {
      const std::string &bytes = underWay.front().second;
      if (!pair.isMuffled) send(to.number(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
      underWay.pop_front();
    } else if (ppoll(&readable, 1, &timeout, nullptr) > 0) {
      ssize_t size = recv(from.number(), buffer.data(), buffer.size(), 0);
      isOpen = size > 0;
      if (!isOpen) continue;
      (isUpward ? pair.up : pair.down) += size;
      if (tap) tap({buffer.data(), static_cast<size_t>(size)});
      underWay.emplace_back(Clock::now() + delay_, buffer.substr(0, size));
    }
  }
  if (!pair.isMuffled) hangUp(to);
}

void Relay::cut(size_t first) {
  std::lock_guard lock(mutex_);
  for (size_t index = 0; Pair &pair : pairs_) {
    if (index++ < first) continue;
    hangUp(pair.client);
    hangUp(pair.server);
  }
}

void Relay::muffle() {
  std::lock_guard lock(mutex_);
  for (Pair &pair : pairs_) pair.isMuffled = true;
}

std::vector<std::pair<uint64_t, uint64_t>> Relay::traffic() const {
  std::lock_guard lock(mutex_);
  std::vector<std::pair<uint64_t, uint64_t>> all;
  for (const Pair &pair : pairs_) all.emplace_back(pair.up, pair.down);
  return all;
}

} // namespace weft::bench
