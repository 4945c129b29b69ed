// libFuzzer's way into what weftd and the driver read from the network.
#include "binary/compiler_protocol.h"
#include "devices/remote/wire/frames.h"
#include "devices/remote/wire/protocol.h"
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
  if (encode(decode<Message>(again)) != again) std::abort();
}

void probeAll(std::string_view bytes) {
  probe<Hello>(bytes);
  probe<Admission>(bytes);
  probe<Join>(bytes);
  probe<Request>(bytes);
  probe<Reply>(bytes);
  probe<std::vector<weft::SourceUnit>>(bytes);
}

} // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  std::string_view bytes(data, size);
  probeAll(bytes);
  // As a stream, in portions whose size the last byte picks.
  size_t portion = size ? 1 + static_cast<uint8_t>(bytes.back()) : 0;
  try {
    for (FrameReader reader; !bytes.empty();) {
      std::span<char> room = reader.room();
      size_t taken = bytes.copy(room.data(), std::min(room.size(), portion));
      bytes.remove_prefix(taken);
      reader.commit(taken, [](Frame &frame) { probeAll(frame.message); });
    }
  } catch (const weft::Error &) {
    return 0;
  }
  return 0;
}
