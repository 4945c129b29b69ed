// The limits and times of the protocol. doc/remote.md states them.
#pragma once

#include <chrono>
#include <cstdint>

namespace weft::remote::limits {

using namespace std::chrono_literals;

inline constexpr uint32_t greetingBytes = 1 << 10, messageBytes = 4 << 20, payloadBytes = 64 << 20;

/// Of a build log or the cause of a failure, so that it fits in a message.
inline constexpr uint32_t logBytes = messageBytes / 4;

/// From the first byte of a connection to the end of its greetings.
inline constexpr std::chrono::seconds handshakeTime = 5s;

/// That one entry of WEFT_REMOTE may stand for.
inline constexpr size_t servers = 1024;

/// For the answers to a search by DNS-SD. It usually ends after a second.
inline constexpr std::chrono::seconds searchTime = 3s;

/// That a listener has under way.
inline constexpr int handshakes = 256;

/// For the server's OpenCL driver to start.
inline constexpr std::chrono::seconds startTime = 20s;

/// A client that awaits something pings at this interval, and connects anew after `silentPings` without an answer.
inline constexpr std::chrono::seconds pingInterval = 1s;
inline constexpr unsigned silentPings = 5;

inline constexpr std::chrono::milliseconds redialInterval = 100ms;

/// How long a process that exits waits to be sure that the server knows.
inline constexpr std::chrono::milliseconds farewellTime = 200ms;

/// How long a worker that ends waits to be sure that its client knows.
inline constexpr std::chrono::milliseconds stopTime = 1s;

/// A connection is broken once the other side's kernel has owed an acknowledgement for this long.
inline constexpr std::chrono::seconds silenceTime = 25s;

/// TLS records that one key encrypts: at most 16 MiB. RFC 8446, section 5.5, allows AES-GCM 2^24.5 of them.
inline constexpr uint64_t recordsPerKey = 1024;

/// Shared virtual memory starts at a multiple of this, so that the client can map it. No machine has larger pages.
inline constexpr uint64_t pageBytes = 64 << 10;

/// Transfers travel in pieces of this size, with small commands between them. A piece stays in a second-level cache.
inline constexpr uint64_t pieceBytes = 256 << 10;

/// Bytes of transfers that may be under way: 10 Gbit/s for 13 ms. Small commands have as much again.
inline constexpr uint64_t windowBytes = 16 << 20;

/// A smaller payload is not worth a fabric's round trip. `fabricBytes` may wait to be read at once.
inline constexpr uint64_t leastFabricBytes = 64 << 10, fabricBytes = 2 << 20;

/// A fabric on which no read ends for this long has failed.
inline constexpr std::chrono::seconds fabricSilenceTime = 3s;

/// Some providers make progress only while they are polled, on both sides. Polling slows down once nothing has moved
/// for `quickFabricPolls`, as when the other side is stopped in a debugger.
inline constexpr std::chrono::microseconds fabricPollInterval = 50us, idleFabricPollInterval = 10ms;
inline constexpr unsigned quickFabricPolls = 400;

/// What any command counts for in the window, and so how many can be under way.
inline constexpr uint64_t commandBytes = 256, commands = 2 * windowBytes / commandBytes;

} // namespace weft::remote::limits
