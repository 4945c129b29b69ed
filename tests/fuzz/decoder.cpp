// What weftd and the driver read from the network.
#include "binary/compiler_protocol.h"
#include "devices/remote/wire/frames.h"
#include "devices/remote/wire/protocol.h"
#include "fuzzer.h"
#include "support/error.h"

namespace {

using namespace weft::remote;

/// What is accepted must survive being sent on.
template <class Message> void probe(std::string_view bytes) {
  weft::Bytes again;
  try {
    again = encode(decode<Message>(bytes));
  } catch (const weft::Error &) {
    return;
  }
  insist(encode(decode<Message>(again)) == again);
}

void probeAll(std::string_view bytes) {
  probe<Hello>(bytes);
  probe<Admission>(bytes);
  probe<Join>(bytes);
  probe<Request>(bytes);
  probe<Reply>(bytes);
  probe<Notice>(bytes);
}

} // namespace

void fuzz(std::string_view bytes) {
  probeAll(bytes);
  // As a stream, in portions whose size the last byte picks.
  size_t portion = bytes.empty() ? 0 : 1 + static_cast<uint8_t>(bytes.back());
  try {
    for (FrameReader reader; !bytes.empty();) {
      std::span<char> room = reader.room();
      size_t taken = bytes.copy(room.data(), std::min(room.size(), portion));
      bytes.remove_prefix(taken);
      reader.commit(taken, [](Frame &frame) { probeAll(frame.message); });
    }
  } catch (const weft::Error &) {
    return;
  }
}
