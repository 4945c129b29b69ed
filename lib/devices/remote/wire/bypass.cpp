#include "devices/remote/wire/bypass.h"

#include "devices/remote/wire/limits.h"
#include "support/log.h"

namespace weft::remote {

void Bypass::attempt(const std::function<void()> &step) try { step(); } catch (const Error &error) {
  fallBack(error.what());
}

void Bypass::fallBack(const std::string &cause) {
  if (std::exchange(isClosed_, true)) return;
  log(fmt::format("large transfers go over TLS, and not over a fabric: {}", cause));
  isOpen_ = false;
  fabric_.reset();
  handlers_.send(notice::Closed{cause}, {});
  for (Bytes &payload : std::exchange(exposed_, {})) handlers_.send(notice::Resent{withdrawn_++}, std::move(payload));
  exposedBytes_ = 0;
}

void Bypass::stop(const std::string &cause) {
  if (fabric_) fallBack(cause);
}

void Bypass::close() {
  isOpen_ = false;
  isClosed_ = true;
  fabric_.reset();
  // `exposed_` stays, since the other side may still be reading it.
  arrivals_.clear();
}

void Bypass::offer() {
  if (provider_.empty() || fabric_ || isClosed_) return;
  attempt([this] { handlers_.send(notice::Offer{provider_, fabric_.emplace(provider_, host_).name()}, {}); });
}

void Bypass::divert(Bytes &payload) {
  if (!isOpen_ || payload.size() < limits::leastFabricBytes) return;
  attempt([&] {
    handlers_.send(fabric_->expose(payload), {});
    exposedBytes_ += exposed_.emplace_back(std::exchange(payload, {})).size();
    noteActivity();
  });
}

bool Bypass::isBacklogged() const { return exposedBytes_ >= limits::fabricBytes; }

Bytes Bypass::takeSpare() {
  if (spares_.empty()) return {};
  Bytes spare = std::move(spares_.back());
  spares_.pop_back();
  return spare;
}

void Bypass::keepSpare(Bytes bytes) {
  if (isOpen_ && bytes.size() == limits::pieceBytes && spares_.size() <= limits::fabricBytes / limits::pieceBytes)
    spares_.push_back(std::move(bytes));
}

void Bypass::receive(const Notice &notice, Bytes &payload) {
  std::visit([&](const auto &alternative) { this->take(alternative, payload); }, notice);
}

void Bypass::receive(std::string_view message, Bytes &payload) {
  if (arrivals_.empty()) return handlers_.deliver(message, payload);
  if (arrivals_.back().message) arrivals_.push_back({.payload = std::move(payload)});
  arrivals_.back().message = message;
  advance();
}

void Bypass::take(const notice::Offer &offer, Bytes &) {
  if (isClosed_ || isOpen_) return;
  attempt([&] {
    require(offer.provider == provider_, CL_OUT_OF_RESOURCES, "the server was not started with --fabric {}",
            offer.provider);
    const bool isAnswer = fabric_.has_value();
    (isAnswer ? *fabric_ : fabric_.emplace(provider_, host_)).connect(offer.endpoint);
    if (!isAnswer) return handlers_.send(notice::Offer{provider_, fabric_->name()}, {});
    // This tells the other side that both have connected.
    handlers_.send(notice::Fetched{}, {});
    open();
  });
}

void Bypass::open() {
  fabric_->conceal();
  isOpen_ = true;
  log(fmt::format("large transfers go over libfabric's provider '{}', without encryption", provider_));
}

void Bypass::take(const notice::Window &window, Bytes &) {
  require(window.size <= limits::payloadBytes, CL_OUT_OF_RESOURCES, "a payload of {} bytes is over the limit of {}",
          window.size, limits::payloadBytes);
  if (announced_ == fetched_) lastProgress_ = std::chrono::steady_clock::now();
  Bytes &room = arrivals_.emplace_back(Arrival{announced_++, takeSpare()}).payload;
  room.resize(window.size);
  if (fabric_) attempt([&] { fabric_->read(window, room), noteActivity(); });
}

void Bypass::take(const notice::Fetched &fetched, Bytes &) {
  if (!fabric_) return;
  attempt([&] {
    if (!isOpen_) open();
    noteActivity();
    for (; withdrawn_ < fetched.count && !exposed_.empty(); ++withdrawn_) {
      fabric_->withdraw();
      exposedBytes_ -= exposed_.front().size();
      keepSpare(std::move(exposed_.front()));
      exposed_.pop_front();
    }
  });
}

void Bypass::take(const notice::Resent &resent, Bytes &payload) {
  require(isClosed_, CL_OUT_OF_RESOURCES, "a payload comes again while the fabric is open");
  // It may have been read after all.
  const auto arrival = std::ranges::find(arrivals_, resent.number, &Arrival::window);
  if (arrival == arrivals_.end()) return;
  arrival->payload = std::move(payload);
  arrival->window.reset();
  advance();
}

void Bypass::collect() {
  const auto now = std::chrono::steady_clock::now();
  const size_t count = fabric_->progress();
  for (size_t read = 0; read < count; ++read)
    std::ranges::find(arrivals_, fetched_++, &Arrival::window)->window.reset();
  if (count) {
    lastProgress_ = now;
    noteActivity();
    handlers_.send(notice::Fetched{fetched_}, {});
  }
  require(announced_ == fetched_ || now - lastProgress_ < limits::fabricSilenceTime, CL_OUT_OF_RESOURCES,
          "no read has ended for {} seconds", limits::fabricSilenceTime.count());
  if (announced_ > fetched_ || !exposed_.empty()) pollSoon();
}

void Bypass::advance() {
  if (fabric_) attempt([this] { collect(); });
  while (!arrivals_.empty() && !arrivals_.front().window && arrivals_.front().message) {
    Arrival arrival = std::move(arrivals_.front());
    arrivals_.pop_front();
    handlers_.deliver(*arrival.message, arrival.payload);
    keepSpare(std::move(arrival.payload));
  }
}

void Bypass::noteActivity() {
  if (std::exchange(idlePolls_, 0) > limits::quickFabricPolls) isPolling_ = false;
  pollSoon();
}

void Bypass::pollSoon() {
  if (std::exchange(isPolling_, true)) return;
  const bool isIdle = ++idlePolls_ > limits::quickFabricPolls;
  loop_.postAfter(isIdle ? limits::idleFabricPollInterval : limits::fabricPollInterval,
                  [weak = weak_from_this(), timer = ++timers_] {
                    const std::shared_ptr<Bypass> self = weak.lock();
                    if (!self || !self->fabric_ || timer != self->timers_) return;
                    self->isPolling_ = false;
                    self->advance();
                    self->handlers_.settled();
                  });
}

} // namespace weft::remote
