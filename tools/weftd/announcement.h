#pragma once

#include "weftd/options.h"

namespace weftd {

/// Publishes the server by DNS-SD until the process ends, from a thread of its own. The host is a numeric address, or
/// empty if it listens on all. The announcement has the host's name, the address and the port, and nothing else. While
/// there is no Avahi daemon it logs that, and keeps trying.
void announce(const Address &address);

} // namespace weftd
