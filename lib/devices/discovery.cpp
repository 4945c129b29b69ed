#include "devices/remote/discovery.h"
#include "devices/cpu/device.h"
#include "devices/cuda/device.h"
#include "devices/driver.h"
#include "devices/level0/device.h"
#include "support/log.h"
#include "support/settings.h"

#include <sstream>

namespace weft::driver {
namespace {

struct Driver {
  std::string_view name;
  bool byDefault;
  void (*discover)(Devices &);
};

constexpr std::array drivers{
    Driver{"cpu", true, [](Devices &found) { found.push_back(cpu::createDevice(cpu::Buffers::Shared)); }},
    Driver{"cpu-discrete", false, [](Devices &found) { found.push_back(cpu::createDevice(cpu::Buffers::Copied)); }},
    Driver{"cuda", false, cuda::discover},
    Driver{"level0", false, level0::discover},
    Driver{"remote", true, remote::discover},
};

std::vector<Driver> chosenDrivers() {
  std::vector<Driver> chosen;
  std::string names(text(Setting::Devices));
  if (names.empty()) std::ranges::copy_if(drivers, std::back_inserter(chosen), &Driver::byDefault);
  std::ranges::replace(names, ',', ' ');
  std::istringstream words(names);
  for (std::string name; words >> name;) {
    if (auto driver = std::ranges::find(drivers, name, &Driver::name); driver != drivers.end())
      chosen.push_back(*driver);
    else
      log(fmt::format("WEFT_DEVICES names '{}', which is not a driver", name));
  }
  return chosen;
}

} // namespace

Devices discoverDevices() {
  Devices found;
  for (const Driver &driver : chosenDrivers()) driver.discover(found);
  return found;
}

} // namespace weft::driver
