// What the clCommand* functions share. Each stands beside its clEnqueue* function, and uses the same checks.
#pragma once

#include "CL/api/checks.h"
#include "CL/api/guard.h"

namespace weft {

inline constexpr cl_bitfield allDispatchFields =
    CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR | CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR | CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR |
    CL_MUTABLE_DISPATCH_ARGUMENTS_KHR | CL_MUTABLE_DISPATCH_EXEC_INFO_KHR;

/// The arguments that start and end every such call.
struct Recording {
  cl_command_buffer_khr commands;
  cl_command_queue queue;
  const cl_properties *properties;
  cl_uint waitCount;
  const cl_sync_point_khr *waits;
  cl_sync_point_khr *point;
  cl_mutable_command_khr *command;

  /// An entry with its queue and waits.
  CommandBuffer::Entry begin(const CommandBuffer &buffer, cl_command_type type) const;
  /// Records the entry, and gives the application its sync point and its handle.
  void end(CommandBuffer &buffer, CommandBuffer::Entry entry) const;
};

/// In a function with the parameters CL_WEFT_RECORD_TO and CL_WEFT_RECORD_AFTER.
#define WEFT_RECORDING (Recording{commands, queue, properties, waitCount, waits, point, command})

/// Records the `Work` that `check(queue)` gives. Not for launches.
template <class Check>
cl_int record(const Recording &recording, cl_command_type type, Check check, const char *call = __builtin_FUNCTION()) {
  auto body = [&](CommandBuffer &buffer) {
    CommandBuffer::Entry entry = recording.begin(buffer, type);
    require(!recording.properties || !*recording.properties, CL_INVALID_VALUE, "only a launch has properties");
    require(!recording.command, CL_INVALID_VALUE, "only a launch is mutable");
    entry.work = std::make_shared<Work>(check(*buffer.queues()[entry.queue]));
    recording.end(buffer, std::move(entry));
  };
  return guard(recording.commands, body, call);
}

/// Checks the entry's dispatch against the queue's device, and makes its work if the kernel has all its arguments.
void settleDispatch(CommandBuffer::Entry &entry, const Queue &queue);

/// Throws for a bit that is not an assertion about mutable launches.
cl_bitfield checkedAssertions(cl_bitfield assertions);

/// Throws `code` unless the command is one of the buffer's.
uint32_t positionIn(const CommandBuffer &buffer, cl_mutable_command_khr handle,
                    cl_int code = CL_INVALID_MUTABLE_COMMAND_KHR);

} // namespace weft
