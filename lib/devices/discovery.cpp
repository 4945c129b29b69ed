#include "devices/remote/discovery.h"
#include "devices/cpu/device.h"
#include "devices/cuda/device.h"
#include "devices/driver.h"
#include "devices/level0/device.h"
#include "devices/proxy/discovery.h"
#include "devices/vulkan/device.h"
#include "support/log.h"
#include "support/settings.h"

#include <sstream>

namespace weft::driver {
namespace {

struct Driver {
  std::string_view name;
  void (*discover)(Devices &);
};

constexpr std::array drivers{
    Driver{"cpu", [](Devices &found) { found.push_back(cpu::createDevice(cpu::Buffers::Shared)); }},
    Driver{"cpu-discrete", [](Devices &found) { found.push_back(cpu::createDevice(cpu::Buffers::Copied)); }},
    Driver{"cuda", cuda::discover},
#ifdef __x86_64__
    Driver{"level0", level0::discover},
#endif
    Driver{"proxy", proxy::discover},
    Driver{"remote", remote::discover},
#ifdef WEFT_VULKAN
    Driver{"vulkan", vulkan::discover},
#endif
};

std::vector<Driver> chosenDrivers() {
  std::vector<Driver> chosen;
  std::string names(text(Setting::Devices));
  std::ranges::replace(names, ',', ' ');
  std::istringstream words(names);
  for (std::string name; words >> name;) {
    if (auto driver = std::ranges::find(drivers, name, &Driver::name); driver != drivers.end())
      chosen.push_back(*driver);
    else
      log(fmt::format("WEFT_DEVICES names '{}', which is not a driver", name));
  }
  if (std::ranges::none_of(chosen, [](const Driver &driver) {
        return driver.name == "cuda" || driver.name == "level0" || driver.name == "vulkan";
      }))
    log("no GPU is looked for, because WEFT_DEVICES names neither cuda nor level0 nor vulkan");
  return chosen;
}

} // namespace

Devices discoverDevices() {
  Devices found;
  for (const Driver &driver : chosenDrivers()) driver.discover(found);
#ifdef WEFT_VULKAN
  vulkan::dropDuplicates(found);
#endif
  return found;
}

} // namespace weft::driver
