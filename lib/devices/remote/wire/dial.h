// The two ends of opening a transport. Each calls its handlers on the loop, within the time limit of a handshake.
#pragma once

#include "devices/remote/wire/key.h"
#include "devices/remote/wire/loop.h"
#include "devices/remote/wire/protocol.h"
#include "devices/remote/wire/transport.h"

namespace weft::remote {

struct Dialed {
  std::unique_ptr<Transport> transport; ///< Null after a failure.
  std::string failure;
  Admission admission;
  Join join; ///< The other side's.
};

/// The session of `join` is filled in from the admission.
void dial(Loop &loop, Address server, const Key &key, Hello hello, Join join, std::function<void(Dialed)> done);

/// Takes over a socket that the listener has admitted. `reply` throws to refuse.
void answer(Loop &loop, int socket, const Key &key, std::function<Join(const Join &)> reply,
            std::function<void(Dialed)> done);

} // namespace weft::remote
