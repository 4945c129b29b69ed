#include "CL/core/device.h"

namespace weft {
namespace {

std::vector<driver::Feature> coreExtensions() {
  constexpr cl_version first = CL_MAKE_VERSION(1, 0, 0);
  return {{"cl_exp_defined_builtin_kernels", CL_MAKE_VERSION(0, 3, 1)},
          {"cl_exp_tensor", CL_MAKE_VERSION(0, 2, 1)},
          {"cl_ext_immutable_memory_objects", first},
          {"cl_khr_command_buffer", CL_MAKE_VERSION(0, 9, 8)},
          {"cl_khr_command_buffer_multi_device", CL_MAKE_VERSION(0, 9, 2)},
          {"cl_khr_command_buffer_mutable_dispatch", CL_MAKE_VERSION(0, 9, 5)},
          {"cl_khr_icd", first},
          {"cl_khr_priority_hints", first},
          {"cl_khr_throttle_hints", first},
          {"cl_pocl_content_size", first}};
}

} // namespace

std::vector<driver::Feature> Device::extensions() const {
  std::vector<driver::Feature> all = coreExtensions();
  if (capabilities_.deviceAddresses) all.push_back({"cl_ext_buffer_device_address", CL_MAKE_VERSION(1, 0, 2)});
  std::ranges::copy(capabilities_.extensions, std::back_inserter(all));
  return all;
}

cl_device_affinity_domain Device::affinityDomains() const {
  cl_device_affinity_domain domains = 0;
  for (cl_device_affinity_domain domain = CL_DEVICE_AFFINITY_DOMAIN_NUMA; domain <= CL_DEVICE_AFFINITY_DOMAIN_L1_CACHE;
       domain <<= 1)
    if (!driver_->divideByDomain(domain).empty()) domains |= domain;
  return domains;
}

Language Device::language() const {
  Language language;
  for (const auto *features : {&capabilities_.extensions, &capabilities_.languageFeatures})
    std::ranges::transform(*features, std::back_inserter(language.features), &driver::Feature::name);
  return language;
}

driver::Stream &Device::transferStream() {
  std::lock_guard lock(mutex_);
  if (!transferStream_) transferStream_ = driver_->createStream();
  return *transferStream_;
}

Platform::Platform() : Object(kind) {
  for (auto &device : driver::discoverDevices()) devices_.push_back(new Device(std::move(device)));
}

Platform &Platform::instance() {
  static Platform &platform = *new Platform;
  return platform;
}

std::vector<driver::Feature> Platform::extensions() const {
  if (devices_.empty()) return coreExtensions();
  std::vector<driver::Feature> common = devices_.front()->extensions();
  for (const Device *device : devices_)
    std::erase_if(common, [offered = device->extensions()](const driver::Feature &extension) {
      return std::ranges::count(offered, extension.name, &driver::Feature::name) == 0;
    });
  return common;
}

} // namespace weft
