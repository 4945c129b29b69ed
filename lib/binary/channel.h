// Messages over a stream socket: a 64-bit length, then that many bytes.
#pragma once

#include "binary/module.h"

#include <optional>
#include <string_view>

namespace weft {

/// False if the other end has gone. Raises no SIGPIPE.
bool sendMessage(int socket, std::string_view message);

/// Gives nothing if the other end has gone or announces an absurd length.
std::optional<Bytes> receiveMessage(int socket);

} // namespace weft
