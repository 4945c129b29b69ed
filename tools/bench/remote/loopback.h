// Blocking TCP sockets on 127.0.0.1.
#pragma once

#include "support/descriptor.h"

#include <cstdint>

namespace weft::bench {

/// Listens on a free port.
struct Listener {
  Listener();
  /// Not open once the listener has been shut down.
  Descriptor accept() const;

  Descriptor socket;
  uint16_t port = 0;
};

/// Not open if nothing listens there.
Descriptor connectTo(uint16_t port);

} // namespace weft::bench
