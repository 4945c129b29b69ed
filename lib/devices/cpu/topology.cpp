#include "devices/cpu/topology.h"

#include "support/arithmetic.h"
#include "support/error.h"
#include "support/log.h"
#include "support/shared_library.h"

#include <hwloc.h>
#include <unistd.h>

#include <array>
#include <bit>
#include <memory>

namespace weft::cpu {
namespace {

constexpr std::array<std::pair<cl_device_affinity_domain, hwloc_obj_type_t>, 5> levels{
    {{CL_DEVICE_AFFINITY_DOMAIN_NUMA, HWLOC_OBJ_NUMANODE},
     {CL_DEVICE_AFFINITY_DOMAIN_L4_CACHE, HWLOC_OBJ_L4CACHE},
     {CL_DEVICE_AFFINITY_DOMAIN_L3_CACHE, HWLOC_OBJ_L3CACHE},
     {CL_DEVICE_AFFINITY_DOMAIN_L2_CACHE, HWLOC_OBJ_L2CACHE},
     {CL_DEVICE_AFFINITY_DOMAIN_L1_CACHE, HWLOC_OBJ_L1CACHE}}};

/// Opened and not linked, so that programs that never partition do not wait for it. Every hwloc 2 has this name, and
/// all the functions used here.
template <class Function> Function *hwlocFunction(const char *symbol) {
  static const SharedLibrary &library = *new SharedLibrary("libhwloc.so.15", "hwloc");
  Function *function = nullptr;
  library.find(function, symbol);
  return function;
}

#define HWLOC(name) hwlocFunction<decltype(hwloc_##name)>("hwloc_" #name)

using Loaded = std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)>;

Loaded load() try {
  hwloc_topology_t topology = nullptr;
  if (HWLOC(topology_init)(&topology) != 0) return {nullptr, nullptr};
  Loaded loaded(topology, HWLOC(topology_destroy));
  // The calling thread is the application's, and must not be moved from one processor to the next.
  HWLOC(topology_set_flags)(topology, HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING);
  if (HWLOC(topology_load)(topology) != 0) loaded.reset();
  return loaded;
} catch (const Error &) {
  return {nullptr, nullptr};
}

Processors processorsOf(const hwloc_obj &object) {
  Processors processors;
  auto isSet = HWLOC(bitmap_isset);
  for (unsigned number = 0; number < processors.size(); ++number) processors[number] = isSet(object.cpuset, number);
  return processors;
}

} // namespace

Topology::Topology() {
  Loaded topology = load();
  if (!topology) {
    log("hwloc is missing or cannot read the machine, so there are no affinity domains");
    return;
  }
  auto objectAt = HWLOC(get_obj_by_depth);
  allowed_ = processorsOf(*objectAt(topology.get(), 0, 0));
  if (cpu_set_t mask; HWLOC(topology_is_thissystem)(topology.get()) && !sched_getaffinity(getpid(), sizeof mask, &mask))
    allowed_ &= std::bit_cast<Processors>(mask);
  for (auto [domain, type] : levels) {
    int depth = HWLOC(get_type_depth)(topology.get(), type);
    for (unsigned index = 0; hwloc_obj_t object = objectAt(topology.get(), depth, index); ++index)
      domains_[domain].push_back(processorsOf(*object));
  }
}

std::vector<Allotment> Topology::divide(const Allotment &whole, cl_device_affinity_domain domain) const {
  std::vector<Allotment> parts;
  auto level = domains_.find(domain);
  Processors left = whole.processors.any() ? whole.processors : allowed_;
  uint64_t total = left.count(), dealt = 0;
  if (level == domains_.end() || total == 0) return parts;
  for (const Processors &sharing : level->second) {
    // Processors with two kinds of memory are in two NUMA nodes, and go to the first.
    Processors taken = sharing & left;
    left &= ~taken;
    uint64_t threads = divideUp(whole.threads * (total - left.count()), total) - dealt;
    if (threads) parts.push_back({static_cast<uint32_t>(threads), taken});
    dealt += threads;
  }
  return parts;
}

std::vector<Processors> Topology::place(uint32_t threads) const {
  std::vector<Allotment> nodes = divide({threads}, CL_DEVICE_AFFINITY_DOMAIN_NUMA);
  std::vector<Processors> places;
  if (nodes.size() < 2) return places;
  for (const Allotment &node : nodes) places.insert(places.end(), node.threads, node.processors);
  return places;
}

const Topology &machineTopology() {
  static const Topology &topology = *new Topology;
  return topology;
}

bool hasSeveralNodes() { return access("/sys/devices/system/node/node1", F_OK) == 0; }

} // namespace weft::cpu
