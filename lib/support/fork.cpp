#include "support/fork.h"

#include <pthread.h>

#include <mutex>

namespace weft {
namespace {

constinit SpinLock listLock;
constinit IntrusiveList<ForkSafeLock> locks;

void lockAll() {
  listLock.lock();
  for (ForkSafeLock *lock = locks.first(); lock; lock = locks.after(*lock)) lock->lock();
}

void unlockAll() {
  for (ForkSafeLock *lock = locks.first(); lock; lock = locks.after(*lock)) lock->unlock();
  listLock.unlock();
}

void enterChild() {
  ++detail::forks;
  unlockAll();
}

[[maybe_unused]] const int registration = pthread_atfork(lockAll, unlockAll, enterChild);

} // namespace

ForkSafeLock::ForkSafeLock() {
  std::lock_guard lock(listLock);
  locks.append(*this);
}

ForkSafeLock::~ForkSafeLock() {
  std::lock_guard lock(listLock);
  locks.remove(*this);
}

} // namespace weft
