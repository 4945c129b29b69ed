// Structured bindings make a field that is added to a message but not here an error.
#include "devices/remote/wire/protocol.h"

#include "binary/serialization.h"
#include "support/error.h"

#include <cereal/types/map.hpp>

#define WEFT_FIELDS(Type, ...)                                                                                         \
  void serialize(auto &archive, Type &whole) {                                                                         \
    auto &[__VA_ARGS__] = whole;                                                                                       \
    archive(__VA_ARGS__);                                                                                              \
  }

// NOLINTBEGIN(bugprone-macro-parentheses)
namespace weft {

WEFT_FIELDS(Region, start, extent, rowPitch, slicePitch)

namespace processor {
WEFT_FIELDS(Vectors, bytes, registers, multipliesBytes, multipliesBfloats, dotsAlikeBytes, dotsMixedBytes)
}

namespace driver {

WEFT_FIELDS(Range, dimensions, offset, global, local)
WEFT_FIELDS(PixelFormat, order, type)
WEFT_FIELDS(ImageLayout, type, format, pixelBytes, size, rowPitch, slicePitch, levels)
WEFT_FIELDS(Feature, name, version)
WEFT_FIELDS(ImageFormat, pixel, isWritable)
WEFT_FIELDS(ImageCapabilities, formats, maxSide2D, maxSide3D, maxLayers, maxBufferPixels, maxSlicePixels, maxRead,
            maxWritten, maxSamplers)
WEFT_FIELDS(SubGroupQuery, kernel, name, input, results)
WEFT_FIELDS(KernelShape, maxGroupSize, subGroupSize)
WEFT_FIELDS(Capabilities, type, name, vendor, vendorId, uuid, vendorQueries, computeUnits, maxSubDevices, megahertz,
            vectors, sharesHostMemory, sharedVirtualMemory, copiesSharedMemory, deviceAddresses, originAlignment,
            globalBytes, maxAllocationBytes, cacheBytes, cacheLineBytes, localBytes, localMemoryType, maxConstantBytes,
            maxConstantArguments, maxArgumentBytes, printBytes, maxVariableBytes, maxGroupSize, maxGroupExtent,
            preferredGroupMultiple, nonUniformGroups, nativeKernels, checksKernels, refusesCode, survivesFork,
            needsSource, maxSubGroups, subGroupSizes, halfPrecision, singlePrecision, doublePrecision, atomics, fences,
            images, extensions, languageFeatures)

} // namespace driver

namespace remote {
namespace operation {

void serialize(auto &, Mark &) {}
WEFT_FIELDS(Read, source)
WEFT_FIELDS(Write, target)
WEFT_FIELDS(Copy, source, target)
WEFT_FIELDS(Fill, target, pattern)
WEFT_FIELDS(Launch, program, kernel, range, arguments, sizes, localBytes, largestBuffer, overlappingArguments,
            defaultQueue, hasBarePointers)
WEFT_FIELDS(Replay, plan)
WEFT_FIELDS(Forward, source, target, peer, allocation)

} // namespace operation

namespace notice {

WEFT_FIELDS(Offer, provider, endpoint)
WEFT_FIELDS(Window, address, key, size)
WEFT_FIELDS(Fetched, count)
WEFT_FIELDS(Closed, cause)
WEFT_FIELDS(Resent, number)

} // namespace notice

WEFT_FIELDS(Address, host, port)
WEFT_FIELDS(Hello, version, device, session)
WEFT_FIELDS(Admission, refusal, session, graceSeconds)
WEFT_FIELDS(Join, session, link, received)
WEFT_FIELDS(Allocate, address, size)
WEFT_FIELDS(CreateImage, id, address, layout)
WEFT_FIELDS(Plan, id, operations)
WEFT_FIELDS(Release, id)
void serialize(auto &, Goodbye &) {}
WEFT_FIELDS(Dismiss, link)
WEFT_FIELDS(Submit, id, stream, waits, operation, isBulk)
WEFT_FIELDS(Describe, id)
WEFT_FIELDS(Load, id)
WEFT_FIELDS(AskSubGroups, id, program, query)
WEFT_FIELDS(Reserve, id, memory)
WEFT_FIELDS(Meet, id, server, session, fabric)
WEFT_FIELDS(Ping, id)
WEFT_FIELDS(Failure, code, cause)
WEFT_FIELDS(Description, capabilities, deviceCount, time)
WEFT_FIELDS(Loaded, log, kernels)
WEFT_FIELDS(Answer, id, value)
WEFT_FIELDS(Done, id, failure, started, ended, isUndelivered)
void serialize(auto &, Printed &) {}
WEFT_FIELDS(Farewell, cause)
// NOLINTEND(bugprone-macro-parentheses)

namespace {

/// What can be told from the start of a greeting, whatever its version.
template <class Message> std::optional<Message> decodeForeign(std::string_view bytes) try {
  Message message;
  Reader reader(bytes);
  if constexpr (std::is_same_v<Message, Hello>)
    if (reader(message.version); message.version != protocolVersion) return message;
  if constexpr (std::is_same_v<Message, Admission>)
    if (reader(message.refusal); !message.refusal.empty()) return message;
  return std::nullopt;
} catch (const cereal::Exception &) {
  return std::nullopt;
}

} // namespace

template <class Message> Bytes encode(const Message &message) { return pack(message); }

template <class Message> Message decode(std::string_view bytes) {
  std::optional<Message> message = unpack<Message>(bytes);
  if (!message) message = decodeForeign<Message>(bytes);
  require(message.has_value(), CL_OUT_OF_RESOURCES, "a message of {} bytes is malformed", bytes.size());
  return std::move(*message);
}

#define WEFT_MESSAGE(Type)                                                                                             \
  template Bytes encode(const Type &);                                                                                 \
  template Type decode(std::string_view);
WEFT_MESSAGE(Hello)
WEFT_MESSAGE(Admission)
WEFT_MESSAGE(Join)
WEFT_MESSAGE(Request)
WEFT_MESSAGE(Reply)
WEFT_MESSAGE(Notice)

} // namespace remote
} // namespace weft
