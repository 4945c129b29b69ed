// What only some devices and programs can do. A driver's class derives from each ability that it has:
//
//     if (auto *planning = ability<Planning>(device)) graph = planning->plan(nodes, nullptr);
#pragma once

#include "devices/driver.h"

namespace weft::driver {

/// Null if the device or the program lacks it.
template <class Ability> Ability *ability(auto &owner) { return dynamic_cast<Ability *>(&owner); }

/// For a device whose ordinary memory has no address. Only used with `Capabilities::deviceAddresses`.
class Addressing {
public:
  virtual ~Addressing() = default;
  virtual std::unique_ptr<Memory> allocateAddressed(size_t size) = 0;
};

/// Memory with an address, on any device with `Capabilities::deviceAddresses`.
inline std::unique_ptr<Memory> allocateAddressed(Device &device, size_t size) {
  auto *addressing = ability<Addressing>(device);
  return addressing ? addressing->allocateAddressed(size) : device.allocate(size);
}

/// For a device with shared virtual memory that cannot reach ordinary memory of the host.
class Sharing {
public:
  virtual ~Sharing() = default;
  /// Memory at one address on the host and on each device of the same domain.
  virtual std::unique_ptr<Memory> allocateShared(size_t size) = 0;
  /// Only compared.
  virtual const void *domain() const = 0;
};

/// For a device with `Capabilities::copiesSharedMemory`.
class Mirroring {
public:
  virtual ~Mirroring() = default;
  /// This device's copy of another's shared memory.
  virtual std::unique_ptr<Memory> mirrorShared(uint64_t address, size_t size) = 0;
};

class Pinning {
public:
  virtual ~Pinning() = default;
  /// Memory of the host that this driver's devices copy faster than other memory. Null if none is left.
  virtual std::unique_ptr<Memory> allocatePinned(size_t size) = 0;
};

/// Commands that a device has planned to run many times. It never changes, and several replays of it may be pending.
class Graph {
public:
  virtual ~Graph() = default;
};

/// Without it, core submits the commands of a command buffer one by one.
class Planning {
public:
  virtual ~Planning() = default;
  /// The commands outlive the graph. `previous` is null, or a graph of the same nodes before some launches were
  /// changed, whose resources the new one may share. The result is null if these commands cannot be planned.
  virtual std::unique_ptr<Graph> plan(std::span<const Node> nodes, const Graph *previous) = 0;
};

/// Copies from one device to another that do not pass through the host.
class Peering {
public:
  virtual ~Peering() = default;
  /// Tells of a device in the same context. It may block, to find out what `reaches` will say.
  virtual void meet(Device &other) = 0;
  /// Whether `Copy::peer` may be the other device.
  virtual bool reaches(const Device &other) const = 0;
};

/// For a device that can be lost and come back.
class Reopening {
public:
  virtual ~Reopening() = default;
  /// Whether this object has stopped working for good. It may block to find out, and throws CL_DEVICE_NOT_AVAILABLE if
  /// the device cannot be reached for now.
  virtual bool isLost() = 0;
  /// Only once it is lost: a new object for the same device, which shares nothing with this one. Once the new one
  /// is lost too, it may be destroyed from inside `Observer::finished`. Throws CL_DEVICE_NOT_AVAILABLE.
  virtual std::unique_ptr<Device> reopen() = 0;
};

/// For a device with `Capabilities::maxSubDevices`.
class Partitioning {
public:
  virtual ~Partitioning() = default;
  /// A sub-device for each count of compute units. The counts are positive, and their sum is within the device's.
  virtual Devices divideByCounts(std::span<const uint32_t> counts) = 0;
  /// A sub-device for each NUMA node or each cache of one level. None if there would be fewer than two.
  virtual Devices divideByDomain(cl_device_affinity_domain domain) = 0;
};

/// A call of clGetKernelSubGroupInfo.
struct SubGroupQuery {
  uint32_t kernel = 0;
  cl_kernel_sub_group_info name = 0;
  std::vector<size_t> input;
  uint32_t results = 1; ///< From 1 to 3.
};

/// For a program with kernels whose `KernelShape::subGroupSize` is zero, since it may depend on the local size.
class SubGroupQueries {
public:
  virtual ~SubGroupQueries() = default;
  virtual std::vector<size_t> answer(const SubGroupQuery &query) = 0;
};

} // namespace weft::driver
