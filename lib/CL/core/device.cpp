#include "CL/core/device.h"

#include "binary/compiler_program.h"
#include "support/fork.h"
#include "support/log.h"

namespace weft {
namespace {

constexpr cl_version first = CL_MAKE_VERSION(1, 0, 0);

std::vector<driver::Feature> coreExtensions() {
  return {{"cl_exp_defined_builtin_kernels", CL_MAKE_VERSION(0, 3, 1)},
          {"cl_exp_tensor", CL_MAKE_VERSION(0, 2, 1)},
          {"cl_ext_immutable_memory_objects", first},
          {"cl_khr_command_buffer", CL_MAKE_VERSION(0, 9, 8)},
          {"cl_khr_command_buffer_multi_device", CL_MAKE_VERSION(0, 9, 2)},
          {"cl_khr_command_buffer_mutable_dispatch", CL_MAKE_VERSION(0, 9, 5)},
          {"cl_khr_create_command_queue", first},
          {"cl_khr_icd", CL_MAKE_VERSION(2, 0, 0)},
          {"cl_khr_priority_hints", first},
          {"cl_khr_semaphore", first},
          {"cl_khr_throttle_hints", first},
          {"cl_pocl_content_size", first}};
}

} // namespace

Device::Device(std::unique_ptr<driver::Device> driver, Ref<Device> parent, Partition partition)
    : Object(kind), parent_(std::move(parent)), partition_(std::move(partition)),
      first_(std::make_shared<DeviceInstance>(std::move(driver))), capabilities_(first_->driver().capabilities()),
      takesSpirv_(parent_ ? parent_->takesSpirv_ : !capabilities_.needsSource && !findTranslator().empty()) {}

std::vector<driver::Feature> Device::extensions() const {
  std::vector<driver::Feature> all = coreExtensions();
  if (capabilities_.deviceAddresses) all.push_back({"cl_ext_buffer_device_address", CL_MAKE_VERSION(1, 0, 2)});
  if (hasUnifiedMemory()) all.push_back({"cl_intel_unified_shared_memory", CL_MAKE_VERSION(1, 2, 0)});
  if (hasExternalHandles())
    for (const char *name : {"cl_khr_external_memory", "cl_khr_external_memory_opaque_fd", "cl_khr_external_semaphore",
                             "cl_khr_external_semaphore_opaque_fd"})
      all.push_back({name, first});
  if (capabilities_.offers("cl_ext_image_from_buffer"))
    all.push_back({"cl_ext_image_requirements_info", CL_MAKE_VERSION(0, 5, 0)});
  if (takesSpirv_)
    for (const char *name : {"cl_khr_expect_assume", "cl_khr_il_program", "cl_khr_spirv_linkonce_odr",
                             "cl_khr_spirv_no_integer_wrap_decoration", "cl_khr_spirv_queries"})
      all.push_back({name, first});
  std::ranges::copy(capabilities_.extensions, std::back_inserter(all));
  return all;
}

cl_device_affinity_domain Device::affinityDomains() const {
  cl_device_affinity_domain domains = 0;
  if (!capabilities_.maxSubDevices) return domains;
  for (cl_device_affinity_domain domain = CL_DEVICE_AFFINITY_DOMAIN_NUMA; domain <= CL_DEVICE_AFFINITY_DOMAIN_L1_CACHE;
       domain <<= 1)
    if (!partitioning().divideByDomain(domain).empty()) domains |= domain;
  return domains;
}

cl_version Device::version() const {
  constexpr std::array promoted{"__opencl_c_subgroups",
                                "cl_khr_device_uuid",
                                "cl_khr_extended_bit_ops",
                                "cl_khr_integer_dot_product",
                                "cl_khr_subgroup_extended_types",
                                "cl_khr_subgroup_rotate",
                                "cl_khr_subgroup_shuffle",
                                "cl_khr_subgroup_shuffle_relative",
                                "cl_khr_suggested_local_work_size"};
  bool hasAll =
      takesSpirv_ && std::ranges::all_of(promoted, [&](const char *name) { return capabilities_.offers(name); });
  return CL_MAKE_VERSION(3, hasAll ? 1 : 0, 0);
}

Language Device::language() const {
  Language language{.version = 300 + 10 * CL_VERSION_MINOR(version())};
  for (const auto *features : {&capabilities_.extensions, &capabilities_.languageFeatures})
    std::ranges::transform(*features, std::back_inserter(language.features), &driver::Feature::name);
  return language;
}

std::shared_ptr<DeviceInstance> Device::open() {
  auto *reopening = driver::ability<driver::Reopening>(first_->driver());
  if (!reopening || !reopening->isLost()) return first_;
  std::unique_lock lock(mutex_);
  std::shared_ptr<DeviceInstance> seen = latest_;
  // The answer may come through a thread that is in a callback, and asks the same.
  lock.unlock();
  reopening = driver::ability<driver::Reopening>(seen->driver());
  if (!reopening->isLost()) return seen;
  lock.lock();
  if (latest_ == seen) latest_ = std::make_shared<DeviceInstance>(reopening->reopen());
  return latest_;
}

bool Device::isAvailable() try {
  return (!forkCount() || capabilities_.survivesFork) && open();
} catch (const Error &error) {
  log(error.what());
  return false;
}

const Devices &Platform::devices() {
  std::call_once(discovery_, [this] {
    for (auto &device : driver::discoverDevices()) devices_.push_back(new Device(std::move(device)));
  });
  return devices_;
}

Platform &Platform::instance() {
  static Platform &platform = *new Platform;
  return platform;
}

std::vector<driver::Feature> Platform::extensions() {
  if (devices().empty()) return coreExtensions();
  std::vector<driver::Feature> common = devices_.front()->extensions();
  for (const Device *device : devices_)
    std::erase_if(common, [offered = device->extensions()](const driver::Feature &extension) {
      return std::ranges::count(offered, extension.name, &driver::Feature::name) == 0;
    });
  return common;
}

} // namespace weft
