#pragma once

#include "CL/core/memory_object.h"
#include "binary/service_abi.h"

#include <bit>

namespace weft {

/// Its bytes hold its whole state, so it moves between devices as a buffer does.
class Pipe final : public MemoryObject {
public:
  /// The limit of a reservation's count and of a place in the ring.
  static constexpr uint32_t mostPackets = 1U << 31;

  static uint64_t bytesFor(uint32_t packetBytes, uint32_t maxPackets) {
    return sizeof(abi::PipeHeader) + uint64_t{packetBytes} * std::bit_ceil(uint64_t{maxPackets});
  }

  Pipe(Context &context, cl_mem_flags flags, uint32_t packetBytes, uint32_t maxPackets)
      : Pipe(context, flags, {packetBytes, maxPackets, std::bit_ceil(maxPackets) - 1, {}, {.credit = maxPackets}}) {}

  cl_mem_object_type type() const override { return CL_MEM_OBJECT_PIPE; }

  const uint32_t packetBytes, maxPackets;

private:
  Pipe(Context &context, cl_mem_flags flags, abi::PipeHeader header)
      : MemoryObject(context, flags, bytesFor(header.packetBytes, header.maxPackets),
                     givenBytes(&header, sizeof header), {}),
        packetBytes(header.packetBytes), maxPackets(header.maxPackets) {
    new (host()) abi::PipeHeader(header);
  }
};

} // namespace weft
