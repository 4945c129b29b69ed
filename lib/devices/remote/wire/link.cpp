#include "devices/remote/wire/link.h"

#include "devices/remote/wire/limits.h"
#include "support/error.h"

#include <algorithm>
#include <utility>

namespace weft::remote {
namespace {

/// A smaller payload is copied, so that it shares a write with its neighbours.
constexpr size_t copiedBytes = 16 << 10;

/// A side that has nothing to say acknowledges after this many bytes.
constexpr uint64_t unreportedBytes = 1 << 20;

} // namespace

Link::Link(Loop &loop, std::string fabric, Handlers handlers)
    : loop_(loop), handlers_(std::move(handlers)),
      bypass_(std::make_shared<Bypass>(
          loop, std::move(fabric),
          Bypass::Handlers{.send = [this](const Notice &notice,
                                          Bytes payload) { sendFrame(encode(notice), std::move(payload), true); },
                           .deliver = handlers_.received,
                           .settled = [this] { handlers_.settled(), flush(); }})) {}

void Link::attach(std::unique_ptr<Transport> transport, uint64_t receivedThere) {
  detach();
  require(canResumeFrom(receivedThere), CL_OUT_OF_RESOURCES, "the other side has lost count of what it received");
  acknowledge(receivedThere);
  written_ = receivedThere;
  transport_ = std::move(transport);
  bypass_->setHost(transport_->localHost());
  read();
  flush();
}

void Link::detach() {
  transport_ = nullptr;
  isWriting_ = false;
  ++generation_;
}

void Link::close() {
  detach();
  bypass_->close();
  blocks_.clear();
  isLastBlockOpen_ = false;
}

void Link::interrupt(const std::string &cause) {
  detach();
  handlers_.interrupted(cause);
}

bool Link::succeeded(uint64_t generation, std::error_code error) {
  if (generation != generation_) return false;
  if (error) interrupt(error.message());
  return !error;
}

void Link::send(std::string_view message, Bytes payload, Payload kind) {
  if (kind == Payload::Data) bypass_->divert(payload);
  sendFrame(message, std::move(payload), false);
}

void Link::sendFrame(std::string_view message, Bytes payload, bool isNotice) {
  FrameHeader header{.messageBytes = static_cast<uint32_t>(message.size()),
                     .payloadBytes = static_cast<uint32_t>(payload.size()),
                     .isNotice = isNotice};
  if (payload.size() <= copiedBytes) return append(header, message, payload);
  append(header, message);
  queued_ = blocks_.emplace_back(Block{queued_, std::make_shared<Bytes>(std::move(payload))}).end();
  isLastBlockOpen_ = false;
}

void Link::append(FrameHeader header, std::string_view message, std::string_view payload) {
  if (!std::exchange(isLastBlockOpen_, true)) blocks_.push_back({queued_, std::make_shared<Bytes>()});
  header.received = reported_ = received_;
  blocks_.back().bytes->append(reinterpret_cast<const char *>(&header), sizeof header).append(message).append(payload);
  queued_ = blocks_.back().end();
}

bool Link::isBacklogged() const {
  return !transport_ || queued_ - written_ >= limits::pieceBytes || bypass_->isBacklogged();
}

void Link::flush() {
  if (!transport_ || isWriting_ || written_ == queued_) return;
  const Block &block = *std::ranges::upper_bound(blocks_, written_, {}, &Block::end);
  isLastBlockOpen_ &= &block != &blocks_.back();
  isWriting_ = true;
  transport_->write(
      std::string_view(*block.bytes).substr(written_ - block.start),
      [this, self = shared_from_this(), kept = block.bytes, generation = generation_](auto error, size_t size) {
        if (!succeeded(generation, error)) return;
        isWriting_ = false;
        written_ += size;
        if (!isBacklogged()) handlers_.settled();
        flush();
      });
}

void Link::read() {
  transport_->read(reader_.room(),
                   [this, self = shared_from_this(), generation = generation_](auto error, size_t size) {
                     if (!succeeded(generation, error)) return;
                     received_ += size;
                     bool hasMessages = false;
                     reader_.commit(size, [&](Frame &frame) {
                       hasMessages |= !frame.message.empty();
                       if (generation == generation_) take(frame);
                     });
                     if (hasMessages) handlers_.settled();
                     if (generation != generation_) return;
                     if (received_ - reported_ >= unreportedBytes) append({});
                     flush();
                     // The next read starts with a system call, which a thread that waits for these messages can skip.
                     loop_.post([this, self, generation] {
                       if (generation == generation_) read();
                     });
                   });
}

void Link::take(Frame &frame) {
  acknowledge(frame.header.received);
  if (frame.header.isPing) append({});
  if (frame.header.isNotice)
    bypass_->receive(decode<Notice>(frame.message), frame.payload);
  else if (!frame.message.empty())
    bypass_->receive(frame.message, frame.payload);
}

void Link::acknowledge(uint64_t position) {
  require(position <= queued_, CL_OUT_OF_RESOURCES, "the other side acknowledges bytes that were never sent");
  acknowledged_ = std::max(acknowledged_, position);
  while (!blocks_.empty() && blocks_.front().end() <= std::min(acknowledged_, written_)) blocks_.pop_front();
}

} // namespace weft::remote
