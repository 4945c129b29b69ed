#pragma once

#include "devices/remote/wire/protocol.h"

namespace weft::remote {

/// An endpoint of libfabric with one peer. Each side reads what the other exposes, and neither can write the other's
/// memory. For one thread at a time. Its methods throw once it has failed.
class Fabric {
public:
  /// A provider that uses IP addresses listens on `host` alone. Throws if libfabric or the provider is missing.
  Fabric(const std::string &provider, const std::string &host);
  Fabric(const Fabric &) = delete;
  /// This side's reads end here. The peer may still read exposed bytes, since `shm` does that without this side's help.
  ~Fabric();

  Bytes name() const;
  void connect(const Bytes &peer);
  /// Once the peer has connected: removes the endpoint's file, if it has one, so that a crash leaves none.
  void conceal() const;

  /// The peer can read the bytes until `withdraw`. Exposures end in the order in which they began.
  notice::Window expose(std::string_view bytes);
  void withdraw();

  /// Starts to fill `room`, which must stay until the read has ended.
  void read(const notice::Window &window, std::span<char> room);
  /// Returns how many more reads have ended, counted in the order in which they began.
  size_t progress();

private:
  struct State;
  std::unique_ptr<State> state_;
};

} // namespace weft::remote
