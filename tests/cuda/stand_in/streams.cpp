// Streams and events.
#include "cuda/stand_in/driver.h"

using namespace stand_in;

void CUstream_st::add(std::function<void()> command) {
  if (!capture) return pending.push_back(std::move(command));
  std::vector<CUgraph_st::Node> &nodes = capture.graph->nodes;
  nodes.push_back({std::move(command), std::exchange(capture.nodes, {nodes.size()})});
}

void CUstream_st::advanceTo(uint64_t count) {
  rule(!capture, "nobody waits for or destroys a stream that is being captured");
  while (finished < count) {
    std::function<void()> command = std::move(pending.front());
    pending.pop_front();
    ++finished;
    try {
      if (context->fault == Result::Success) command();
    } catch (const Failure &failure) {
      if (context->fault == Result::Success) fmt::print(stderr, "The stand-in GPU has a fault: {}\n", failure.what());
      context->fault = failure.result;
    }
  }
  currentContext();
}

namespace stand_in {
namespace {

using Streams = Handles<CUstream_st>;
using Events = Handles<CUevent_st>;

void reach(const std::shared_ptr<CUevent_st::Record> &record) {
  if (record) record->stream->advanceTo(record->position);
}

} // namespace

void streamCreate(StreamHandle *stream, unsigned flags) {
  rule(flags == streamNonBlocking, "a library's streams do not wait for the application's default stream");
  *stream = Streams::add({&currentContext()});
}

void streamDestroy(StreamHandle stream) {
  Streams::find(stream)->drain();
  Streams::remove(stream);
}

void streamSynchronize(StreamHandle stream) { Streams::find(stream)->drain(); }

void streamWaitEvent(StreamHandle stream, EventHandle event, unsigned) {
  CapturePoint &own = Streams::find(stream)->capture;
  const CapturePoint &other = Events::find(event)->capture;
  rule(!own || own.graph == other.graph, "a stream that is being captured waits only for events of that capture");
  if (!other) return stream->add([record = event->latest] { reach(record); });
  if (!own) own = {other.graph};
  own.nodes.insert(other.nodes.begin(), other.nodes.end());
}

void eventCreate(EventHandle *event, unsigned flags) {
  *event = Events::add({&currentContext(), !(flags & eventDisableTiming)});
}

void eventDestroy(EventHandle event) { Events::remove(event); }

void eventRecord(EventHandle event, StreamHandle handle) {
  const std::shared_ptr<CUstream_st> &stream = Streams::find(handle);
  Events::find(event)->capture = stream->capture;
  if (stream->capture) return;
  auto record = std::make_shared<CUevent_st::Record>(stream, stream->finished + stream->pending.size() + 1);
  stream->pending.emplace_back([record] { record->time = std::chrono::steady_clock::now(); });
  Events::find(event)->latest = record;
}

void eventQuery(EventHandle event) {
  const auto &record = Events::find(event)->latest;
  if (record && !record->time && !std::exchange(record->wasQueried, true)) fail(Result::NotReady, "not yet");
  reach(record);
}

void eventElapsedTime(float *milliseconds, EventHandle start, EventHandle end) {
  auto timeOf = [](EventHandle event) {
    rule(Events::find(event)->isTimed && event->latest, "both events are timed, and have been recorded");
    const auto &time = event->latest->time;
    if (!time) fail(Result::NotReady, "not yet");
    return *time;
  };
  *milliseconds = std::chrono::duration<float, std::milli>(timeOf(end) - timeOf(start)).count();
}

} // namespace stand_in
