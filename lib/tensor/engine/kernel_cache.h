#pragma once

#include <list>
#include <map>
#include <memory>

namespace weft::tensor::detail {

struct Kernel;

/// The kernels that were used last. One that drops out lives on while a launch has it, as those of a `Graph` do, and
/// OpenCL keeps what is already enqueued.
template <class Key> class KernelCache {
public:
  /// Calls `build` if the key has no kernel.
  std::shared_ptr<const Kernel> find(const Key &key, const auto &build) {
    if (auto found = entries_.find(key); found != entries_.end()) {
      byAge_.splice(byAge_.end(), byAge_, found->second.place);
      return found->second.kernel;
    }
    std::shared_ptr<const Kernel> kernel = std::make_shared<Kernel>(build());
    if (entries_.size() == capacity) {
      entries_.erase(entries_.find(*byAge_.front()));
      byAge_.pop_front();
    }
    auto &[stored, entry] = *entries_.emplace(key, Entry{kernel}).first;
    entry.place = byAge_.insert(byAge_.end(), &stored);
    return kernel;
  }

private:
  /// Well above the kernels of one training step, each of which would otherwise be built again in every step.
  static constexpr size_t capacity = 512;

  struct Entry {
    std::shared_ptr<const Kernel> kernel;
    std::list<const Key *>::iterator place = {};
  };

  std::map<Key, Entry> entries_;
  std::list<const Key *> byAge_; ///< The least recently used first.
};

} // namespace weft::tensor::detail
