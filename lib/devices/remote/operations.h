// From the driver's commands to the protocol's operations.
#pragma once

#include "devices/common/host_transfers.h"
#include "devices/remote/wire/protocol.h"

namespace weft::remote {

struct Code : driver::Code {
  Id program;
  uint32_t index;
  std::vector<uint32_t> bindingOffsets; ///< Of each binding's argument, in the argument block.
};

class Memory : public driver::Memory {
public:
  uint64_t address() const final { return allocation.address < firstBufferAddress ? allocation.address : 0; }

  Allocate allocation; ///< As the protocol knows it.
};

/// The region of the device's memory, as the protocol names it.
inline Region wireRegion(const driver::Endpoint &endpoint) {
  return endpoint.region.shifted(static_cast<const Memory *>(endpoint.memory)->allocation.address);
}

class Graph : public driver::Graph {
public:
  Id id = 0;
};

/// The command, if it is a copy whose bytes cross the network.
const driver::Copy *asTransfer(const driver::Command &command);

/// For a command that is neither that nor for the host.
Operation operationOf(const driver::Command &command);

/// The longest box of at most `limit` bytes that starts `position` bytes into the region, counted through its rows.
Region pieceOf(const Region &region, uint64_t position, uint64_t limit);

/// Has the shape of `like`, no gaps, and `bytes` at `position`.
Region packed(const Region &like, std::string_view bytes, uint64_t position);

// A piece's bytes on the host, and the same without gaps.
Bytes gather(const Region &host, Interval piece, Bytes spare);
void scatter(std::string_view bytes, const Region &host, uint64_t position);

} // namespace weft::remote
