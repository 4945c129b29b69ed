// What a client and weftd say to each other. Any change needs a new `protocolVersion`.
#pragma once

#include "devices/abilities.h"

#include <optional>
#include <string_view>

namespace weft::remote {

inline constexpr uint32_t protocolVersion = 3;
inline constexpr uint16_t defaultPort = 10998;

/// Names a session: one client's use of one device, in a worker process of its own.
using Token = std::array<uint8_t, 16>;

/// The client names all that it makes, so that it need not wait for the server.
using Id = uint64_t;

/// Buffers get made-up addresses from here on. Those below are real ones, of shared virtual memory.
inline constexpr uint64_t firstBufferAddress = uint64_t{1} << 62;

struct Address {
  std::string host;
  uint16_t port = 0;
};

// A connection starts with a `Hello` to the listener, and then a `Join` to the worker that it is handed to.

struct Hello {
  uint32_t version = protocolVersion; ///< Stays first in every version.
  uint32_t device = 0;
  std::optional<Token> session; ///< None asks for a new one.
};

struct Admission {
  std::string refusal; ///< Empty if the peer is admitted. Stays first in every version.
  Token session{};
  uint32_t graceSeconds = 0;
};

/// Both sides send it. The link goes on from the byte that the other has yet to receive.
struct Join {
  Token session{};
  Id link = 0; ///< Zero for the client, and another number for each server that sends it buffers.
  uint64_t received = 0;
};

struct Allocate {
  uint64_t address = 0, size = 0;
};

// What a device does. Each region starts at an address in an allocation.
namespace operation {

struct Mark {};
/// The bytes are the payload of `Done`.
struct Read {
  Region source;
};
/// The bytes are the payload of `Submit`.
struct Write {
  Region target;
};
struct Copy {
  Region source, target;
};
struct Fill {
  Region target;
  Bytes pattern;
};
/// As `driver::Launch`. A buffer argument is an address in an allocation, and an image argument its id.
struct Launch {
  Id program = 0;
  uint32_t kernel = 0;
  driver::Range range;
  Bytes arguments;
  std::vector<uint64_t> sizes; ///< Of the bindings.
  uint64_t localBytes = 0, largestBuffer = 0, overlappingArguments = 0, defaultQueue = 0;
  bool hasBarePointers = false;
};
struct Replay {
  Id plan = 0;
};
/// Writes to a session that this one has met.
struct Forward {
  Region source, target;
  Id peer = 0;
  Allocate allocation; ///< The target's, since the client's own word of it may arrive later.
};

} // namespace operation

using Operation = std::variant<operation::Mark, operation::Read, operation::Write, operation::Copy, operation::Fill,
                               operation::Launch, operation::Replay, operation::Forward>;

// Requests that get no answer. If one fails, so do the commands that use what it was to make.

struct CreateImage {
  Id id = 0;
  uint64_t address = 0;
  driver::ImageLayout layout;
};

struct Plan {
  Id id = 0;
  std::vector<Operation> operations;
};

/// Of a program, an image, a plan or a stream; or the address of memory.
struct Release {
  Id id = 0;
};

struct Goodbye {};

/// Closes a peer's link for good. Nothing that the peer sent is written after a later command has begun.
struct Dismiss {
  Id link = 0;
};

// Requests that get a reply with their id.

/// Runs after the commands of `waits`, and fails without running if one of those has failed.
struct Submit {
  Id id = 0, stream = 0;
  std::vector<Id> waits;
  Operation operation;
  bool isBulk = false; ///< Other replies may overtake this one's.
};

struct Describe {
  Id id = 0;
};

/// The payload is a program binary.
struct Load {
  Id id = 0;
};

struct AskSubGroups {
  Id id = 0, program = 0;
  driver::SubGroupQuery query;
};

/// Makes shared virtual memory: at the given address, or at one of the server's choice if that is zero.
struct Reserve {
  Id id = 0;
  Allocate memory;
};

/// Connects to a session on another server. Its id is that of the link, and stands for the peer from then on.
struct Meet {
  Id id = 0;
  Address server;
  Token session{};
  std::string fabric; ///< The provider that the client allows for its data, if any.
};

/// Answered at once, whatever the device is doing.
struct Ping {
  Id id = 0;
};

using Request = std::variant<Submit, Allocate, CreateImage, Plan, Release, Goodbye, Describe, Load, Reserve, Meet,
                             Dismiss, Ping, AskSubGroups>;

struct Failure {
  int32_t code = 0;
  std::string cause;
};

struct Description {
  driver::Capabilities capabilities;
  uint32_t deviceCount = 0; ///< On the whole server.
  uint64_t time = 0;        ///< The server's `hostTime`.
};

struct Loaded {
  std::string log;
  std::vector<driver::KernelShape> kernels;
};

struct Answer {
  Id id = 0;
  std::variant<std::monostate, Failure, Description, Loaded, Allocate, std::vector<size_t>> value;
};

/// Times are the server's `hostTime`.
struct Done {
  Id id = 0;
  std::optional<Failure> failure;
  uint64_t started = 0, ended = 0;
  bool isUndelivered = false; ///< A `Forward` has read its bytes, but the link to the peer is lost.
};

/// The payload is what kernels have printed.
struct Printed {};

/// The session ends, so calling again is in vain.
struct Farewell {
  std::string cause;
};

using Reply = std::variant<Done, Answer, Printed, Farewell>;

// What the two ends of a link tell each other about a fabric. See `Bypass`.
namespace notice {

struct Offer {
  std::string provider;
  Bytes endpoint; ///< Its address on the fabric.
};
/// The payload of the next message can be read here.
struct Window {
  uint64_t address = 0, key = 0, size = 0;
};
/// So many windows have been read, counted from the link's first.
struct Fetched {
  uint64_t count = 0;
};
/// The fabric is not used any more, or not at all.
struct Closed {
  std::string cause;
};
/// Its payload is that of the window with this number.
struct Resent {
  uint64_t number = 0;
};

} // namespace notice

using Notice = std::variant<notice::Offer, notice::Window, notice::Fetched, notice::Closed, notice::Resent>;

template <class Message> Bytes encode(const Message &message);

/// Throws unless the bytes are exactly one `Message`, or a greeting of another version: then only its first field is
/// set.
template <class Message> Message decode(std::string_view bytes);

} // namespace weft::remote
