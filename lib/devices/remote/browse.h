#pragma once

#include "devices/remote/wire/protocol.h"

namespace weft::remote {

/// The servers that announce themselves on the local network by DNS-SD, in the order of their names. It takes about a
/// second. Throws if there is no Avahi, or no such server.
std::vector<Address> browse();

} // namespace weft::remote
