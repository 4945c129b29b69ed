// Graphs, as captured from streams.
#include "cuda/stand_in/driver.h"

namespace stand_in {
namespace {

using Streams = Handles<CUstream_st>;
using Graphs = Handles<CUgraph_st>;
using Instances = Handles<CUgraphExec_st>;

/// As far from the order of capture as the waits allow: the latest node that can run is next.
void run(const CUgraph_st &graph) {
  std::vector<size_t> blockers;
  std::vector<std::vector<size_t>> successors(graph.nodes.size());
  std::set<size_t, std::greater<>> ready;
  for (const CUgraph_st::Node &node : graph.nodes) {
    for (size_t earlier : node.waits) successors[earlier].push_back(blockers.size());
    if (node.waits.empty()) ready.insert(blockers.size());
    blockers.push_back(node.waits.size());
  }
  while (!ready.empty()) {
    size_t next = ready.extract(ready.begin()).value();
    graph.nodes[next].command();
    for (size_t later : successors[next])
      if (--blockers[later] == 0) ready.insert(later);
  }
}

} // namespace

void streamBeginCapture(StreamHandle stream, CaptureMode) {
  rule(!Streams::find(stream)->capture, "a stream is in one capture at a time");
  stream->capture = {std::make_shared<CUgraph_st>(CUgraph_st{stream->context, {}, true})};
}

void streamEndCapture(StreamHandle stream, GraphHandle *handle) {
  rule(bool(Streams::find(stream)->capture), "a capture that ends has begun");
  auto [graph, joined] = std::exchange(stream->capture, {});
  graph->isCapturing = false;
  for (const CUgraph_st::Node &node : graph->nodes) joined.insert(node.waits.begin(), node.waits.end());
  if (joined.size() != graph->nodes.size()) fail(Result::InvalidValue, "a stream has not joined the capture's first");
  *handle = Graphs::add(std::move(*graph));
}

void graphDestroy(GraphHandle graph) { Graphs::remove(graph); }

void graphInstantiate(GraphInstanceHandle *instance, GraphHandle graph, unsigned long long) {
  *instance = Instances::add({&currentContext(), Graphs::find(graph)});
}

void graphExecUpdate(GraphInstanceHandle instance, GraphHandle graph, GraphUpdateOutcome *) {
  constexpr auto waits = &CUgraph_st::Node::waits;
  if (!std::ranges::equal(Instances::find(instance)->graph->nodes, Graphs::find(graph)->nodes, {}, waits, waits))
    fail(Result::GraphUpdateFailed, "the shape of the graph has changed");
  instance->graph = Graphs::find(graph);
}

void graphExecDestroy(GraphInstanceHandle instance) { Instances::remove(instance); }

void graphLaunch(GraphInstanceHandle instance, StreamHandle stream) {
  Streams::find(stream)->add([graph = Instances::find(instance)->graph] { run(*graph); });
}

} // namespace stand_in
