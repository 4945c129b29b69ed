#include "CL/core/trace_command.h"

#include "support/log.h"
#include "support/trace.h"

#include <fmt/ranges.h>

namespace weft {
namespace {

/// Null unless the type tells more than the driver's command does.
const char *nameOf(cl_command_type type) {
  switch (type) {
  case 0: return "migrate";
  case CL_COMMAND_READ_BUFFER:
  case CL_COMMAND_READ_BUFFER_RECT:
  case CL_COMMAND_READ_IMAGE: return "read";
  case CL_COMMAND_WRITE_BUFFER:
  case CL_COMMAND_WRITE_BUFFER_RECT:
  case CL_COMMAND_WRITE_IMAGE: return "write";
  case CL_COMMAND_MAP_BUFFER:
  case CL_COMMAND_MAP_IMAGE:
  case CL_COMMAND_SVM_MAP: return "map";
  case CL_COMMAND_UNMAP_MEM_OBJECT:
  case CL_COMMAND_SVM_UNMAP: return "unmap";
  case CL_COMMAND_BARRIER: return "barrier";
  default: return nullptr;
  }
}

struct Describer {
  void operator()(const driver::Marker &) const { span.name = "marker"; }
  void operator()(const driver::HostCall &) const { span.name = "host call"; }
  void operator()(const driver::Replay &) const { span.name = "command buffer"; }
  void operator()(const driver::Copy &copy) const { transfer("copy", copy.target); }
  void operator()(const driver::Fill &fill) const { transfer("fill", fill.target); }

  void operator()(const driver::Launch &launch) const {
    auto show = [&](std::span<const uint64_t> size) {
      return fmt::to_string(fmt::join(size.first(launch.range.dimensions), " x "));
    };
    span.name = work.kernel;
    span.details = {{"global size", show(launch.range.global)}, {"local size", show(launch.range.local)}};
  }

  void transfer(const char *name, const driver::Endpoint &target) const {
    span.name = name;
    span.track += ": transfers";
    span.details = {{"bytes", std::to_string(volume(target.region.extent))}};
  }

  TraceSpan &span;
  const Work &work;
};

} // namespace

void traceCommand(const Device &device, cl_command_type type, const Work &work,
                  const driver::Completion &completion) noexcept try {
  // A command that failed may never have started.
  if (completion.startTime == 0 || completion.endTime < completion.startTime) return;
  TraceSpan span{.track = device.capabilities().name, .time = {completion.startTime, completion.endTime}};
  std::visit(Describer{span, work}, work.command);
  if (const char *name = nameOf(type)) span.name = name;
  if (completion.error) span.details.emplace_back("error", completion.error->what());
  trace(span);
} catch (const std::exception &) {
  log("a command is missing from the trace, for lack of memory");
}

} // namespace weft
