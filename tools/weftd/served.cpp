#include "weftd/served.h"

#include "devices/proxy/device.h"
#include "devices/proxy/discovery.h"

namespace weftd {

std::vector<Served> servedDevices() {
  namespace proxy = weft::proxy;
  cl_uint count = 0;
  if (clGetPlatformIDs(0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  std::vector<cl_platform_id> platforms(count);
  clGetPlatformIDs(count, platforms.data(), nullptr);
  std::vector<Served> all;
  for (cl_platform_id platform : platforms) {
    const std::string name = proxy::nameOf(platform);
    if (proxy::isWeft(platform))
      for (std::unique_ptr<driver::Device> &device : driver::discoverDevices())
        all.push_back({name, [own = std::shared_ptr(std::move(device))] { return own; }});
    else
      for (cl_device_id device : proxy::devicesOf(platform))
        all.push_back({name, [device] { return proxy::createDevice(device); }});
  }
  return all;
}

} // namespace weftd
