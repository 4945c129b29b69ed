#pragma once

#include "devices/remote/wire/key.h"
#include "devices/remote/wire/protocol.h"
#include "weftd/log.h"

namespace weftd {

using namespace weft::remote;
using weft::Bytes, weft::Ref, weft::Region, weft::require;
namespace driver = weft::driver;

/// What the listener passes on to each worker.
struct Policy {
  Key key{};
  Level logLevel = Level::Warning;
  uint32_t graceSeconds = 20;
  uint64_t memoryBytes = UINT64_MAX;
  std::array<char, 64> fabric{}; ///< The name of a provider, or empty. It ends in a zero.
};

struct Options {
  Address address{"127.0.0.1", defaultPort};
  uint32_t maxSessions = 64;
  bool announces = false;
  Policy policy;
};

} // namespace weftd
