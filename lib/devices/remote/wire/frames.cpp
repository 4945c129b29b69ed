#include "devices/remote/wire/frames.h"

#include "devices/remote/wire/limits.h"
#include "support/error.h"

#include <algorithm>

namespace weft::remote {

std::span<char> FrameReader::missing() {
  std::span<char> header(reinterpret_cast<char *>(&frame_.header), sizeof frame_.header);
  return (part_ == Part::Header ? header : std::span(part_ == Part::Message ? frame_.message : frame_.payload))
      .subspan(filled_);
}

std::span<char> FrameReader::room() { return readsInPlace() ? missing() : buffer_; }

void FrameReader::commit(size_t size, const std::function<void(Frame &)> &deliver) {
  if (readsInPlace()) return advance(size, deliver);
  for (std::span<const char> rest(buffer_.data(), size); !rest.empty();) {
    size_t taken = std::min(rest.size(), missing().size());
    std::copy_n(rest.begin(), taken, missing().begin());
    rest = rest.subspan(taken);
    advance(taken, deliver);
  }
}

void FrameReader::advance(size_t size, const std::function<void(Frame &)> &deliver) {
  for (filled_ += size; missing().empty();) {
    filled_ = 0;
    if (part_ == Part::Header) {
      uint32_t message = frame_.header.messageBytes, payload = frame_.header.payloadBytes;
      require(message <= limits::messageBytes && payload <= limits::payloadBytes, CL_OUT_OF_RESOURCES,
              "a message of {} bytes with a payload of {} is over the limits of {} and {}", message, payload,
              limits::messageBytes, limits::payloadBytes);
      frame_.message.resize(message);
      frame_.payload.resize(payload);
      part_ = Part::Message;
    } else if (part_ == Part::Message) {
      part_ = Part::Payload;
    } else {
      part_ = Part::Header;
      deliver(frame_);
    }
  }
}

} // namespace weft::remote
