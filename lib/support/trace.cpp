#include "support/trace.h"

#include "support/descriptor.h"
#include "support/fork.h"
#include "support/log.h"
#include "support/settings.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <unistd.h>

#include <map>
#include <mutex>

namespace weft {
namespace {

using Json = nlohmann::json;

constexpr std::string_view ending = "\n]\n";

Descriptor openForWriting(const std::string &path) {
  return Descriptor(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK | O_NOCTTY, 0666));
}

class Timeline {
public:
  void add(const TraceSpan &span) {
    Json details = Json::object();
    for (const auto &[name, value] : span.details) details[name] = value;
    std::lock_guard lock(mutex_);
    if (path_.empty()) start();
    write({{"ph", "X"},
           {"name", span.name},
           {"tid", rowFor(span)},
           {"ts", static_cast<double>(span.time.begin) / 1000},
           {"dur", static_cast<double>(span.time.size()) / 1000},
           {"args", std::move(details)}});
  }

private:
  struct Row {
    int number;
    uint64_t end;
  };

  void start() {
    path_ = text(Setting::Trace);
    file_ = openForWriting(path_);
    bool isTaken = lockf(file_.number(), F_TLOCK, 0) != 0 && (errno == EAGAIN || errno == EACCES);
    if (isTaken) file_ = openForWriting(path_ += fmt::format(".{}", getpid()));
    if (ftruncate(file_.number(), 0) != 0) file_ = {};
    write({{"ph", "M"}, {"name", "process_name"}, {"args", {{"name", program_invocation_short_name}}}});
  }

  /// The spans of one row must not overlap, so a track has as many rows as it takes.
  int rowFor(const TraceSpan &span) {
    std::vector<Row> &rows = tracks_[span.track];
    auto row = std::ranges::find_if(rows, [&](const Row &candidate) { return candidate.end < span.time.begin; });
    if (row == rows.end()) {
      row = rows.insert(row, {++rowCount_, 0});
      write({{"ph", "M"}, {"name", "thread_name"}, {"tid", row->number}, {"args", {{"name", span.track}}}});
    }
    row->end = span.time.end;
    return row->number;
  }

  void write(Json event) {
    if (hasFailed_) return;
    event["pid"] = getpid();
    std::string entry = (size_ ? ",\n" : "[\n") + event.dump(-1, ' ', false, Json::error_handler_t::replace);
    if (writeAtEnd(entry + std::string(ending))) {
      size_ += static_cast<off_t>(entry.size());
      return;
    }
    hasFailed_ = true;
    if (size_ && file_.isOpen() && ftruncate(file_.number(), size_) == 0) writeAtEnd(ending);
    log(fmt::format("cannot write the trace to {}", path_));
  }

  bool writeAtEnd(std::string_view bytes) const {
    return file_.isOpen() && lseek(file_.number(), size_, SEEK_SET) == size_ && file_.write(bytes);
  }

  std::mutex mutex_;
  std::string path_;
  Descriptor file_;
  off_t size_ = 0; ///< Without the ending.
  bool hasFailed_ = false;
  std::map<std::string, std::vector<Row>> tracks_;
  int rowCount_ = 0;
};

// Never destroyed, since commands may end during exit.
PerProcess<Timeline> &timeline = *new PerProcess<Timeline>;

} // namespace

const bool isTracing = !text(Setting::Trace).empty();

void trace(const TraceSpan &span) { timeline.get().add(span); }

} // namespace weft
