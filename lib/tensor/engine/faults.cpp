#include "tensor/engine/faults.h"

#include "tensor/engine/recording.h"

#include <atomic>

namespace weft::tensor::detail {

struct FaultReport {
  /// The read must not outlive its target.
  ~FaultReport() { wait(); }

  cl_int wait() const {
    cl_event handle = read.get();
    return handle ? clWaitForEvents(1, &handle) : CL_SUCCESS;
  }

  bool hasArrived() const {
    cl_int status = CL_QUEUED;
    clGetEventInfo(read.get(), CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
    return status <= CL_COMPLETE;
  }

  FaultMessages messages;
  std::array<cl_long, 3> record{};
  Shared<cl_event> read;
  std::atomic<bool> isSettled = false; ///< Streams and events share a report, and only one of them throws it.
};

void FaultMessage::raise(int64_t value, int64_t position) const {
  if (isAboutIndex) fail<IndexError>(fmt::runtime(format), value, position);
  fail(fmt::runtime(format), value, position);
}

int64_t expectFault(StreamState &stream, const FaultMessage &message) {
  if (decltype(FaultReport::record) none{}; !stream.faults.record)
    stream.faults.record = std::make_shared<Block>(
        stream.device.createBuffer(CL_MEM_COPY_HOST_PTR, sizeof none, none.data()), sizeof none);
  // A loop that repeats one check then keeps one message.
  auto identifier = static_cast<int64_t>(std::hash<std::string>()(message.format) | 1);
  (stream.recording ? stream.recording->expectedFaults : stream.faults.expected).try_emplace(identifier, message);
  return identifier;
}

void dropSettled(FaultReports &reports) {
  bool hasFault = false;
  std::erase_if(reports, [&](const std::shared_ptr<FaultReport> &report) {
    return report->isSettled || (report->hasArrived() && (!report->record[0] || std::exchange(hasFault, true)));
  });
}

FaultReports collectFaults(StreamState &stream) {
  auto &[record, expected, reports] = stream.faults;
  dropSettled(reports);
  if (expected.empty()) return reports;

  constexpr const char *action = "reading a stream's errors";
  auto report = std::make_shared<FaultReport>();
  cl_event event = nullptr;
  check(clEnqueueReadBuffer(stream.queue.get(), record->buffer.get(), CL_FALSE, 0, record->bytes, report->record.data(),
                            0, nullptr, &event),
        action);
  report->read = {event, clReleaseEvent};
  report->messages = std::exchange(expected, {});
  reports.push_back(std::move(report));
  const cl_long zero = 0;
  check(clEnqueueFillBuffer(stream.queue.get(), record->buffer.get(), &zero, sizeof zero, 0, record->bytes, 0, nullptr,
                            nullptr),
        action);
  return reports;
}

void throwFault(const FaultReports &reports) {
  const FaultReport *first = nullptr;
  for (const std::shared_ptr<FaultReport> &report : reports) {
    if (report->isSettled.exchange(true) || first) continue;
    check(report->wait(), "reading a stream's errors");
    // An identifier is unknown only if a failed command, which is reported by itself, kept the record from being reset.
    if (report->messages.contains(report->record[0])) first = report.get();
  }
  if (!first) return;
  const auto &[identifier, value, position] = first->record;
  first->messages.at(identifier).raise(value, position);
}

void waitFor(StreamState &stream) {
  EngineLock lock(engineMutex());
  FaultReports reports = collectFaults(stream);
  lock.unlock();
  stream.finish();
  throwFault(reports);
}

} // namespace weft::tensor::detail
