#include "binary/compiler_pool.h"

#include "binary/compiler_process.h"
#include "support/fork.h"

#include <condition_variable>
#include <memory>
#include <mutex>

namespace weft {
namespace {

/// The right to run one process, which is started when it is first needed.
using Place = std::unique_ptr<CompilerProcess>;

class Pool {
public:
  Reply ask(const CompilerProgram &program, const Request &request) {
    Place place = take();
    try {
      if (!place || !place->canServe(program)) place = std::make_unique<CompilerProcess>(program);
      Reply reply = place->ask(request);
      giveBack(std::move(place));
      return reply;
    } catch (...) {
      giveBack(nullptr);
      throw;
    }
  }

private:
  /// The most recently used comes first, so an application with one thread gets one process.
  Place take() {
    std::unique_lock lock(mutex_);
    available_.wait(lock, [&] { return !free_.empty(); });
    Place place = std::move(free_.back());
    free_.pop_back();
    return place;
  }

  void giveBack(Place place) {
    std::lock_guard lock(mutex_);
    auto position = place ? free_.end() : free_.begin();
    free_.insert(position, std::move(place));
    available_.notify_one();
  }

  std::mutex mutex_;
  std::condition_variable available_;
  std::vector<Place> free_{mostCompilerProcesses};
};

// The processes of an inherited pool answer to the parent. No pool is destroyed, since threads may use it during exit;
// weftc notices the end by itself.
PerProcess<Pool> &pool = *new PerProcess<Pool>;

} // namespace

Reply askPool(const CompilerProgram &program, const Request &request) { return pool.get().ask(program, request); }

} // namespace weft
