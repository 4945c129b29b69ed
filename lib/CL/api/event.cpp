#include "CL/api/answer.h"
#include "CL/api/checks.h"
#include "CL/api/guard.h"

using namespace weft;

cl_event clCreateUserEvent(cl_context handle, cl_int *status) {
  return guard(handle, status, [](Context &context) { return publish<cl_event>(makeRef<Event>(context)); });
}

cl_int clSetUserEventStatus(cl_event handle, cl_int status) {
  return guard(handle, [&](Event &event) {
    require(event.type() == CL_COMMAND_USER, CL_INVALID_EVENT, "the event is not a user event");
    require(status <= CL_COMPLETE, CL_INVALID_VALUE, "{} is neither CL_COMPLETE nor an error", status);
    require(event.setUserStatus(status), CL_INVALID_OPERATION, "the event's status has already been set");
  });
}

cl_int clWaitForEvents(cl_uint count, const cl_event *handles) {
  if (!count || !handles) return guard(AnyPlatform{}, [&](Platform &) { requiredList(count, handles, "events"); });
  return guard(*handles, [&](Event &first) {
    bool allComplete = true;
    const Error *firstFault = nullptr;
    const Events events = resolveEvents(first.context(), {handles, count}, CL_INVALID_EVENT);
    for (const Ref<Event> &event : events) {
      if (event->wait() == CL_COMPLETE) continue;
      allComplete = false;
      if (const Error *fault = event->markReported(); !firstFault) firstFault = fault;
    }
    if (!allComplete) failForEvent(firstFault);
  });
}

cl_int extension::clAssistEventWEFT(cl_event handle, cl_ulong nanoseconds) {
  return guard(handle, [&](Event &event) { event.assistFor(nanoseconds); });
}

cl_int clRetainEvent(cl_event handle) { return retain(handle); }

cl_int clReleaseEvent(cl_event handle) { return release(handle); }

cl_int clSetEventCallback(cl_event handle, cl_int status, void(CL_CALLBACK *notify)(cl_event, cl_int, void *),
                          void *userData) {
  return guard(handle, [&](Event &event) {
    requireCallback(notify);
    require(status == CL_SUBMITTED || status == CL_RUNNING || status == CL_COMPLETE, CL_INVALID_VALUE,
            "{} is not a status that a callback can wait for", status);
    event.addCallback(status, [=](cl_int reached) { notify(handle, reached, userData); });
  });
}

cl_int clGetEventInfo(cl_event handle, cl_event_info name, size_t capacity, void *value, size_t *size) {
  return guard(handle, [&](Event &event) {
    Answer answer(capacity, value, size);
    switch (name) {
    case CL_EVENT_COMMAND_QUEUE: return answer.set<cl_command_queue>(handleOf<cl_command_queue>(event.queue()));
    case CL_EVENT_CONTEXT: return answer.set<cl_context>(handleOf<cl_context>(&event.context()));
    case CL_EVENT_COMMAND_TYPE: return answer.set<cl_command_type>(event.type());
    case CL_EVENT_COMMAND_EXECUTION_STATUS: return answer.set<cl_int>(event.revealStatus());
    case CL_EVENT_REFERENCE_COUNT: return answer.set<cl_uint>(event.referenceCount());
    default: unknownQuery(name);
    }
  });
}

cl_int clGetEventProfilingInfo(cl_event handle, cl_profiling_info name, size_t capacity, void *value, size_t *size) {
  return guard(handle, [&](Event &event) {
    require(event.isProfiled(), CL_PROFILING_INFO_NOT_AVAILABLE, "the event is not from a queue with profiling");
    require(event.status() == CL_COMPLETE, CL_PROFILING_INFO_NOT_AVAILABLE, "the command is not complete");
    Answer answer(capacity, value, size);
    switch (name) {
    case CL_PROFILING_COMMAND_QUEUED: return answer.set<cl_ulong>(event.times().queued);
    case CL_PROFILING_COMMAND_SUBMIT: return answer.set<cl_ulong>(event.times().submitted);
    case CL_PROFILING_COMMAND_START: return answer.set<cl_ulong>(event.times().started);
    case CL_PROFILING_COMMAND_END:
    case CL_PROFILING_COMMAND_COMPLETE: return answer.set<cl_ulong>(event.times().ended);
    default: unknownQuery(name);
    }
  });
}
