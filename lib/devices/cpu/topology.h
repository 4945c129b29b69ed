#pragma once

#include "devices/cpu/allotment.h"

#include <CL/cl.h>

#include <map>
#include <vector>

namespace weft::cpu {

/// Which of the process's processors share a NUMA node or a cache.
class Topology {
public:
  /// Loads hwloc and asks it, which takes milliseconds. Without hwloc there are no domains.
  Topology();

  /// A part for each node or cache of one level, with threads in proportion to its processors. Parts that would have no
  /// thread are left out.
  std::vector<Allotment> divide(const Allotment &whole, cl_device_affinity_domain domain) const;

  /// For each thread of a device that has the whole machine, the processors of its NUMA node. Neighbouring threads get
  /// neighbouring parts of a launch, so they share a node. Empty if there is only one node.
  std::vector<Processors> place(uint32_t threads) const;

private:
  Processors allowed_;
  std::map<cl_device_affinity_domain, std::vector<Processors>> domains_;
};

const Topology &machineTopology();

/// Answers without loading hwloc, so that other machines do not wait for it.
bool hasSeveralNodes();

} // namespace weft::cpu
