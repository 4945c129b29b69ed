// The driver itself, and what it says of its GPUs.
#include "level0/stand_in/driver.h"

#include <mutex>

using namespace stand_in;

void stand_in::expect(bool holds, const char *rule) {
  if (holds) return;
  fmt::print(stderr, "the Level Zero stand-in expects that {}\n", rule);
  std::abort();
}

uint32_t stand_in::setting(const std::string &name, uint32_t otherwise) {
  const char *text = std::getenv(("STAND_IN_" + name).c_str());
  return text ? std::stoul(text) : otherwise;
}

ze_result_t stand_in::enter(const char *name, const std::function<void()> &body) {
  static std::mutex mutex;
  std::lock_guard lock(mutex);
  if (uint32_t failure = setting(std::string("FAIL_") + name, setting("FAIL_ALL", 0)))
    return static_cast<ze_result_t>(failure);
  try {
    body();
    return ZE_RESULT_SUCCESS;
  } catch (ze_result_t failure) { // NOLINT(misc-throw-by-value-catch-by-reference)
    return failure;
  }
}

namespace {

/// Only their addresses matter.
std::array<char, 2> gpus;
char theDriver, theContext;

/// Answers a query for a list that has one element.
template <class Value> void one(uint32_t *count, Value *values, const std::function<void(Value &)> &describe) {
  if (values && *count) describe(*values);
  *count = 1;
}

void listGpus(ze_driver_handle_t, uint32_t *count, ze_device_handle_t *devices) {
  *count = setting("GPUS", gpus.size());
  for (uint32_t index = 0; devices && index < *count; ++index) give(&gpus.at(index), &devices[index]);
}

void describeGpu(ze_device_handle_t device, ze_device_properties_t *properties) {
  expect(properties->stype == ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES,
         "the timer's resolution is asked for in nanoseconds");
  *properties = {.stype = properties->stype,
                 .type = ZE_DEVICE_TYPE_GPU,
                 .vendorId = 0x8086,
                 .coreClockRate = 1000,
                 .maxMemAllocSize = 1 << 30,
                 .numSubslicesPerSlice = 2,
                 .numSlices = 1,
                 .timerResolution = nanosecondsPerTick,
                 .kernelTimestampValidBits = timestampBits,
                 .uuid = {{static_cast<uint8_t>(&objectOf<char>(device) - gpus.data())}},
                 .name = "Level Zero stand-in"};
}

void describeGroups(ze_device_handle_t, ze_device_compute_properties_t *properties) {
  *properties = {properties->stype,
                 nullptr,
                 maxGroupSize,
                 maxGroupSize,
                 maxGroupSize,
                 maxGroupSize,
                 UINT32_MAX,
                 UINT32_MAX,
                 UINT32_MAX,
                 localBytes,
                 3,
                 {8, 16, 32}};
}

void describeModules(ze_device_handle_t, ze_device_module_properties_t *properties) {
  constexpr ze_device_fp_flags_t precise = 2 * ZE_DEVICE_FP_FLAG_ROUNDED_DIVIDE_SQRT - 1;
  uint32_t flags = setting("MODULE_FLAGS", ZE_DEVICE_MODULE_FLAG_FP16 | ZE_DEVICE_MODULE_FLAG_FP64 |
                                               ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS);
  *properties = {properties->stype,
                 nullptr,
                 ZE_MAKE_VERSION(1, setting("SPIRV_MINOR", 2)),
                 flags,
                 precise,
                 precise,
                 precise,
                 2048,
                 4 << 20};
}

/// The first group only copies.
void describeQueues(ze_device_handle_t, uint32_t *count, ze_command_queue_group_properties_t *groups) {
  *count = 2;
  if (!groups) return;
  groups[0] = {groups->stype, nullptr, ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY, 4, 1};
  groups[1] = {groups->stype, nullptr,
               ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY | ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE, 128, 1};
}

/// One GPU can use shared allocations beside the host, and the other cannot.
void describeAccess(ze_device_handle_t device, ze_device_memory_access_properties_t *access) {
  access->deviceAllocCapabilities = ZE_MEMORY_ACCESS_CAP_FLAG_RW | ZE_MEMORY_ACCESS_CAP_FLAG_ATOMIC;
  access->hostAllocCapabilities = setting("HOST_ACCESS", access->deviceAllocCapabilities);
  if (&objectOf<char>(device) == gpus.data())
    access->sharedCrossDeviceAllocCapabilities = access->hostAllocCapabilities | ZE_MEMORY_ACCESS_CAP_FLAG_CONCURRENT;
}

} // namespace

TABLE(Global, ze_global_dditable_t) {
  PROVIDE(, Init, [](ze_init_flags_t) {});
}

TABLE(Driver, ze_driver_dditable_t) {
  PROVIDE(Driver, Get, [](uint32_t *count, ze_driver_handle_t *drivers) {
    one<ze_driver_handle_t>(count, drivers, [](auto &driver) { give(&theDriver, &driver); });
  });
  PROVIDE(Driver, GetProperties,
          [](auto, ze_driver_properties_t *properties) { properties->driverVersion = setting("DRIVER_VERSION", 1); });
}

TABLE(Context, ze_context_dditable_t) {
  PROVIDE(Context, Create, [](auto, auto, ze_context_handle_t *context) { give(&theContext, context); });
}

TABLE(Device, ze_device_dditable_t) {
  PROVIDE(Device, Get, listGpus);
  PROVIDE(Device, GetProperties, describeGpu);
  PROVIDE(Device, GetComputeProperties, describeGroups);
  PROVIDE(Device, GetModuleProperties, describeModules);
  PROVIDE(Device, GetCommandQueueGroupProperties, describeQueues);
  PROVIDE(Device, GetImageProperties, [](auto, ze_device_image_properties_t *images) {
    images->maxImageDims2D = images->maxImageDims3D = setting("IMAGE_SIDE", maxImageSide);
  });
  PROVIDE(Device, GetMemoryAccessProperties, describeAccess);
  PROVIDE(Device, GetMemoryProperties, [](auto, uint32_t *count, ze_device_memory_properties_t *memories) {
    one<ze_device_memory_properties_t>(count, memories, [](auto &memory) { memory.totalSize = uint64_t{4} << 30; });
  });
  PROVIDE(Device, GetCacheProperties, [](auto, uint32_t *count, ze_device_cache_properties_t *caches) {
    one<ze_device_cache_properties_t>(count, caches, [](auto &cache) { cache.cacheSize = 4 << 20; });
  });
}
