#include "devices/cuda/graph.h"

#include "devices/cuda/executor.h"
#include "devices/cuda/mirror.h"

#include <deque>

namespace weft::cuda {
namespace {

/// Chains of commands that may run side by side. Further ones go behind these.
constexpr size_t maxBranches = 8;

/// Issues commands to streams that CUDA is capturing. The GPU's context must be current.
class Capture {
public:
  explicit Capture(Gpu &gpu) : gpu_(gpu), origin_(createStreamOn(gpu)) {
    // Other modes would forbid calls that the application makes meanwhile.
    check(api().streamBeginCapture(origin_.get(), CaptureMode::Relaxed), "start a graph");
  }

  ~Capture() {
    GraphHandle abandoned = nullptr;
    if (!hasEnded_ && api().streamEndCapture(origin_.get(), &abandoned) == Result::Success)
      api().graphDestroy(abandoned);
  }

  void add(const driver::Node &node) {
    Branch &branch = branchFor(node);
    for (uint32_t earlier : node.waits) follow(branch.executor.stream(), ends_[earlier]);
    branch.executor.execute(*node.command);
    branch.last = ends_.size();
    ends_.push_back(mark(branch.executor.stream()));
  }

  OwnedGraph end() {
    for (const Branch &branch : branches_) follow(origin_.get(), ends_[branch.last]);
    return {gpu_, "make a graph", [&](GraphHandle *graph) {
              hasEnded_ = true;
              return api().streamEndCapture(origin_.get(), graph);
            }};
  }

private:
  struct Branch {
    explicit Branch(Gpu &gpu) : executor(gpu, true) {}
    Executor executor;
    size_t last = 0; ///< Its latest node.
  };

  OwnedEvent mark(StreamHandle stream) const {
    OwnedEvent event = createEvent(gpu_, false);
    check(api().eventRecord(event.get(), stream), "record an event");
    return event;
  }

  static void follow(StreamHandle stream, const OwnedEvent &event) {
    check(api().streamWaitEvent(stream, event.get(), 0), "order the commands of a graph");
  }

  Branch &branchFor(const driver::Node &node) {
    for (Branch &branch : branches_)
      if (std::ranges::count(node.waits, branch.last)) return branch;
    if (branches_.size() == maxBranches) return *std::ranges::min_element(branches_, {}, &Branch::last);
    Branch &branch = branches_.emplace_back(gpu_);
    follow(branch.executor.stream(), mark(origin_.get()));
    return branch;
  }

  Gpu &gpu_;
  const OwnedStream origin_;
  std::deque<Branch> branches_;
  std::vector<OwnedEvent> ends_; ///< Of each node.
  bool hasEnded_ = false;
};

OwnedGraph capture(Gpu &gpu, std::span<const driver::Node> nodes) {
  Current current(gpu);
  Capture capture(gpu);
  for (const driver::Node &node : nodes) capture.add(node);
  return capture.end();
}

} // namespace

Graph::Graph(Gpu &gpu, std::span<const driver::Node> nodes, const Graph *previous)
    : gpu_(gpu), graph_(capture(gpu, nodes)), instance_(previous ? previous->instance_ : std::make_shared<Instance>()) {
  for (const driver::Node &node : nodes)
    if (std::optional<Interval> target = Executor::targetOf(*node.command)) targets_.push_back(*target);
  Current current(gpu);
  std::lock_guard lock(instance_->mutex);
  version_ = ++instance_->versions;
  load();
}

void Graph::load() const {
  Instance &instance = *instance_;
  if (instance.loadedVersion == version_) return;
  instance.loadedVersion = 0;
  // An update leaves launches that are under way as they were. It fails if the number of grids has changed.
  GraphUpdateOutcome outcome;
  if (!instance.executable.get() ||
      api().graphExecUpdate(instance.executable.get(), graph_.get(), &outcome) != Result::Success)
    instance.executable = {gpu_, "instantiate a graph", api().graphInstantiate, graph_.get(), 0ULL};
  instance.loadedVersion = version_;
}

void Graph::launch(StreamHandle stream) const {
  std::lock_guard lock(instance_->mutex);
  load();
  std::ranges::for_each(targets_, Mirror::invalidate);
  check(api().graphLaunch(instance_->executable.get(), stream), "launch a graph");
}

} // namespace weft::cuda
