#pragma once

#include "devices/abilities.h"
#include "devices/cuda/gpu.h"

namespace weft::cuda {

/// A CUDA graph. The versions that updates make of it share one executable instance, which a launch updates in place if
/// it last held another version.
class Graph final : public driver::Graph {
public:
  /// No command may need the host.
  Graph(Gpu &gpu, std::span<const driver::Node> nodes, const Graph *previous);

  /// The GPU's context must be current.
  void launch(StreamHandle stream) const;

private:
  struct Instance {
    std::mutex mutex;
    OwnedGraphInstance executable;
    uint64_t versions = 0, loadedVersion = 0;
  };

  /// Needs the instance's lock.
  void load() const;

  Gpu &gpu_;
  const OwnedGraph graph_;
  const std::shared_ptr<Instance> instance_;
  std::vector<Interval> targets_; ///< Of its copies and fills.
  uint64_t version_ = 0;
};

} // namespace weft::cuda
