#pragma once

#include "devices/remote/wire/bypass.h"
#include "devices/remote/wire/frames.h"
#include "devices/remote/wire/transport.h"

#include <deque>
#include <memory>

namespace weft::remote {

/// Only the contents of buffers may travel outside TLS. Code and text never do.
enum class Payload { Private, Data };

/// Messages in both directions, in order and exactly once, over one transport after another. Each side keeps what it
/// has sent until the other has acknowledged it. Only for use on a `Loop`.
class Link : public std::enable_shared_from_this<Link> {
public:
  struct Handlers {
    /// It may take the payload. An exception goes to the loop.
    std::function<void(std::string_view message, Bytes &payload)> received;
    /// The link has become ready for another large payload, or has delivered all that one read brought.
    std::function<void()> settled;
    /// The transport has failed, and is detached.
    std::function<void(const std::string &cause)> interrupted;
  };

  /// `fabric` is the provider that this side allows, or empty.
  Link(Loop &loop, std::string fabric, Handlers handlers);

  Bypass &bypass() const { return *bypass_; }

  /// Whether the other side can have received that many bytes.
  bool canResumeFrom(uint64_t position) const { return position >= acknowledged_ && position <= queued_; }
  /// Throws unless it can.
  void attach(std::unique_ptr<Transport> transport, uint64_t receivedThere);
  void detach();
  /// Detaches for good, and frees what was kept to be sent again.
  void close();
  /// Detaches, and tells the handler.
  void interrupt(const std::string &cause);
  bool isAttached() const { return transport_ != nullptr; }
  uint64_t received() const { return received_; }

  /// Nothing is written before `flush`.
  void send(std::string_view message, Bytes payload = {}, Payload kind = Payload::Private);
  void ping() { append({.isPing = true}); }
  void flush();

  /// True while another large payload would only delay what comes after it.
  bool isBacklogged() const;

private:
  void sendFrame(std::string_view message, Bytes payload, bool isNotice);
  void append(FrameHeader header, std::string_view message = {}, std::string_view payload = {});
  void read();
  void take(Frame &frame);
  void acknowledge(uint64_t position);
  /// False if the operation is of an earlier transport, or has failed.
  bool succeeded(uint64_t generation, std::error_code error);

  Loop &loop_;
  const Handlers handlers_;
  const std::shared_ptr<Bypass> bypass_;
  std::unique_ptr<Transport> transport_;
  uint64_t generation_ = 0;

  FrameReader reader_;
  uint64_t received_ = 0, reported_ = 0;

  struct Block {
    uint64_t start;
    std::shared_ptr<Bytes> bytes;
    uint64_t end() const { return start + bytes->size(); }
  };
  std::deque<Block> blocks_; ///< From the first that is not wholly acknowledged.
  bool isLastBlockOpen_ = false, isWriting_ = false;
  uint64_t acknowledged_ = 0, written_ = 0, queued_ = 0;
};

} // namespace weft::remote
