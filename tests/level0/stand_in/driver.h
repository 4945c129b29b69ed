// A Level Zero driver with no GPU behind it. doc/level0.md says what it checks.
#pragma once

#include "devices/driver.h"

#include <level_zero/ze_ddi.h>

#include <functional>

namespace stand_in {

constexpr uint64_t nanosecondsPerTick = 83;
constexpr uint32_t timestampBits = 32, maxGroupSize = 512, localBytes = 64 << 10, maxImageSide = 2048;

/// Ends the process if the caller has broken a rule of the API.
void expect(bool holds, const char *rule);

/// Runs an entry point under the driver's one lock, unless STAND_IN_FAIL_<name> or STAND_IN_FAIL_ALL names an error.
/// `body` may throw a `ze_result_t`.
ze_result_t enter(const char *name, const std::function<void()> &body);

/// The setting STAND_IN_<name>, which is a number.
uint32_t setting(const std::string &name, uint32_t otherwise);

/// Handles point to the stand-in's own objects.
template <class Object> Object &objectOf(void *handle) { return *static_cast<Object *>(handle); }
template <class Handle> void give(void *object, Handle *handle) { *handle = static_cast<Handle>(object); }

/// Lets the device's memory be touched, which otherwise faults, while `work` runs.
void asDevice(const std::function<void()> &work);

bool isOnDevice(const void *address);

/// The bytes must be in one allocation of the device, or outside all device memory.
void expectReachable(ze_device_handle_t device, const void *start, size_t size);

/// Its texels are dense.
struct Image {
  weft::driver::ImageLayout layout;
  std::shared_ptr<std::vector<char>> texels;
};

/// A launch with the arguments and the group size that the kernel has now.
std::function<void()> captureLaunch(ze_kernel_handle_t kernel, const ze_group_count_t &counts);

} // namespace stand_in

/// Defines the function through which the loader gets one table, as `table`.
#define TABLE(Group, Type)                                                                                             \
  static void fill##Group(std::add_lvalue_reference_t<Type> table);                                                    \
  ze_result_t zeGet##Group##ProcAddrTable(ze_api_version_t, std::add_pointer_t<Type> table) {                          \
    fill##Group(*table);                                                                                               \
    return ZE_RESULT_SUCCESS;                                                                                          \
  }                                                                                                                    \
  static void fill##Group(std::add_lvalue_reference_t<Type> table)

/// The rest is a function with the parameters of ze<Group><Name>.
#define PROVIDE(Group, Name, ...)                                                                                      \
  table.pfn##Name = [](auto... arguments) {                                                                            \
    return stand_in::enter("ze" #Group #Name, [&] { (__VA_ARGS__)(arguments...); });                                   \
  }
