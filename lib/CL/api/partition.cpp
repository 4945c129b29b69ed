// Making sub-devices, and counting references to them.
#include "CL/api/guard.h"

#include <bit>

using namespace weft;

namespace {

using Property = cl_device_partition_property;

struct Division {
  driver::Devices parts;
  Device::Partition partition;
};

Division divideEqually(Device &device, Property units) {
  require(units > 0, CL_INVALID_VALUE, "a sub-device cannot have {} compute units", units);
  cl_uint total = device.capabilities().computeUnits;
  require(units <= total, CL_INVALID_DEVICE_PARTITION_COUNT, "the device has {} compute units, not {}", total, units);
  require(units < total, CL_DEVICE_PARTITION_FAILED, "one sub-device would have all {} compute units", total);
  std::vector<uint32_t> counts(total / units, units);
  return {device.partitioning().divideByCounts(counts), {CL_DEVICE_PARTITION_EQUALLY, units, 0}};
}

/// The list ends at its first zero. Many applications leave out the second, which ends the properties.
Division divideByCounts(Device &device, const Property *list) {
  const driver::Capabilities &has = device.capabilities();
  std::vector<uint32_t> counts;
  for (Property left = has.computeUnits; *list; left -= *list++) {
    require(*list > 0 && *list <= left && counts.size() < has.maxSubDevices, CL_INVALID_DEVICE_PARTITION_COUNT,
            "sub-device {} cannot have {} compute units, with {} left", counts.size(), *list, left);
    counts.push_back(*list);
  }
  require(!counts.empty(), CL_INVALID_VALUE, "the list of counts is empty");
  Device::Partition partition{CL_DEVICE_PARTITION_BY_COUNTS};
  partition.insert(partition.end(), counts.begin(), counts.end());
  partition.insert(partition.end(), {CL_DEVICE_PARTITION_BY_COUNTS_LIST_END, 0});
  return {device.partitioning().divideByCounts(counts), std::move(partition)};
}

Division divideByDomain(Device &device, cl_device_affinity_domain domain) {
  cl_device_affinity_domain possible = device.affinityDomains();
  // The outermost domain has the lowest bit.
  if (domain == CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE) domain = possible & -possible;
  require(std::has_single_bit(domain) && domain & possible, CL_INVALID_VALUE,
          "the device cannot be divided along that affinity domain, only along {:#x}", possible);
  return {device.partitioning().divideByDomain(domain),
          {CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN, static_cast<Property>(domain), 0}};
}

Division divide(Device &device, const Property *list) {
  require(device.capabilities().maxSubDevices != 0, CL_INVALID_VALUE, "the device does not support sub-devices");
  require(list, CL_INVALID_VALUE, "the properties are null");
  if (list[0] == CL_DEVICE_PARTITION_BY_COUNTS) return divideByCounts(device, list + 1);
  require(list[0] == CL_DEVICE_PARTITION_EQUALLY || list[0] == CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN, CL_INVALID_VALUE,
          "{:#x} is not a way to partition", list[0]);
  require(list[1] == 0 || list[2] == 0, CL_INVALID_VALUE, "the properties go on after one way to partition");
  return list[0] == CL_DEVICE_PARTITION_EQUALLY ? divideEqually(device, list[1]) : divideByDomain(device, list[1]);
}

} // namespace

cl_int clCreateSubDevices(cl_device_id handle, const Property *properties, cl_uint capacity, cl_device_id *handles,
                          cl_uint *count) {
  return guard(handle, [&](Device &device) {
    auto [parts, partition] = divide(device, properties);
    require(!handles || parts.size() <= capacity, CL_INVALID_VALUE, "there are {} sub-devices, and room for {}",
            parts.size(), capacity);
    std::vector<Ref<Device>> devices;
    for (auto &part : parts) devices.push_back(makeRef<Device>(std::move(part), device, partition));
    if (handles) std::ranges::transform(devices, handles, publish<cl_device_id>);
    if (count) *count = devices.size();
  });
}

// The references of a root device are not counted.
cl_int clRetainDevice(cl_device_id handle) {
  return guard(handle, [](Device &device) {
    if (device.parent()) device.retain();
  });
}

cl_int clReleaseDevice(cl_device_id handle) {
  return guard(handle, [](Device &device) {
    require(!device.parent() || device.release(), CL_INVALID_DEVICE, "the device has already been released");
  });
}
