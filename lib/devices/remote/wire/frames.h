// The byte stream of a link is a row of frames: a header, a message and a payload.
#pragma once

#include "binary/module.h"

#include <functional>
#include <span>

namespace weft::remote {

/// As it lies on the wire.
struct FrameHeader {
  uint64_t received = 0;     ///< The bytes that the sender has had from the other side.
  uint32_t messageBytes = 0; ///< Zero if the frame only serves the link.
  uint32_t payloadBytes : 30 = 0;
  uint32_t isNotice : 1 = 0; ///< The message is for the other side's `Bypass`.
  uint32_t isPing : 1 = 0;   ///< Asks for a frame in return.
};
static_assert(sizeof(FrameHeader) == 16);

struct Frame {
  FrameHeader header;
  Bytes message, payload;
};

/// Puts frames together from bytes that arrive in any portions. Most of a large payload is read in place.
class FrameReader {
public:
  /// Where the next bytes should go.
  std::span<char> room();

  /// Takes `size` bytes from the start of the room. Throws for a frame beyond the limits.
  void commit(size_t size, const std::function<void(Frame &)> &deliver);

private:
  enum class Part { Header, Message, Payload };

  std::span<char> missing();
  bool readsInPlace() { return missing().size() >= buffer_.size(); }
  void advance(size_t size, const std::function<void(Frame &)> &deliver);

  Frame frame_;
  Part part_ = Part::Header;
  size_t filled_ = 0;
  std::array<char, 16 << 10> buffer_{}; ///< A record of TLS.
};

} // namespace weft::remote
