#include "binary/compiler_pool.h"

#include "binary/compiler_process.h"

#include <unistd.h>

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>

namespace weft {
namespace {

// Enough that a long compilation holds up no other, and few enough to bound their memory.
constexpr size_t mostProcesses = 8;

/// The right to run one process, which is started when it is first needed.
using Place = std::unique_ptr<CompilerProcess>;

class Pool {
public:
  explicit Pool(const Pool *inherited) : inherited_(inherited) {}

  bool isInherited() const { return owner_ != getpid(); }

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

  const pid_t owner_ = getpid();
  [[maybe_unused]] const Pool *inherited_; ///< Stays reachable, for the sake of the application's leak checker.
  std::mutex mutex_;
  std::condition_variable available_;
  std::vector<Place> free_{mostProcesses};
};

/// A forked process gets a new pool: the old one's processes answer to the parent, and its lock may be held for ever.
/// No pool is destroyed, since threads may use it during exit; weftc notices the end by itself.
Pool &currentPool() {
  static constinit std::atomic<Pool *> current;
  Pool *pool = current;
  if (pool && !pool->isInherited()) return *pool;
  auto fresh = std::make_unique<Pool>(pool);
  return current.compare_exchange_strong(pool, fresh.get()) ? *fresh.release() : *pool;
}

} // namespace

Reply askPool(const CompilerProgram &program, const Request &request) { return currentPool().ask(program, request); }

} // namespace weft
