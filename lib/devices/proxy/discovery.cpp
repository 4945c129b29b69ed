#include "devices/proxy/discovery.h"

#include "devices/proxy/device.h"
#include "devices/proxy/vendor.h"
#include "support/descriptor.h"
#include "support/log.h"
#include "support/settings.h"
#include "support/shared_library.h"

#include <filesystem>
#include <set>
#include <sstream>

namespace weft::proxy {
namespace {

namespace fs = std::filesystem;

constexpr const char *systemVendors = "/etc/OpenCL/vendors";

/// The first line of an .icd file.
std::string libraryIn(const fs::path &file) {
  constexpr std::string_view byteOrderMark = "\xEF\xBB\xBF";
  std::optional<std::string> line = openForReading(file).readLast(4096);
  require(line.has_value(), CL_DEVICE_NOT_FOUND, "cannot read the file");
  if (line->starts_with(byteOrderMark)) line->erase(0, byteOrderMark.size());
  line->resize(std::min(line->find_first_of("\r\n"), line->size()));
  line->resize(line->find_last_not_of(" \t") + 1);
  require(!line->empty(), CL_DEVICE_NOT_FOUND, "the file names no library");
  return *line;
}

/// The file is an .icd file or a library.
std::vector<cl_platform_id> platformsIn(const fs::path &file) {
  const SharedLibrary library((file.extension() == ".icd" ? libraryIn(file) : file.string()).c_str(), "the driver");
  void *(*findFunction)(const char *) = nullptr;
  library.find(findFunction, "clGetExtensionFunctionAddress");
  auto *list = reinterpret_cast<decltype(&clGetPlatformIDs)>(findFunction("clIcdGetPlatformIDsKHR"));
  cl_uint count = 0;
  require(list && list(0, nullptr, &count) == CL_SUCCESS && count, CL_DEVICE_NOT_FOUND, "the driver has no platform");
  std::vector<cl_platform_id> platforms(count);
  require(list(count, platforms.data(), nullptr) == CL_SUCCESS, CL_DEVICE_NOT_FOUND, "the driver has no platform");
  return platforms;
}

std::set<fs::path> filesAt(const fs::path &place) {
  std::set<fs::path> files;
  std::error_code isNoFolder;
  for (const fs::directory_entry &entry : fs::directory_iterator(place, isNoFolder))
    if (entry.path().extension() == ".icd") files.insert(entry.path());
  if (isNoFolder) files.insert(place);
  return files;
}

/// Those of other drivers than Weft, each once.
std::vector<cl_platform_id> platformsAt(std::string_view places) {
  std::vector<cl_platform_id> platforms;
  std::istringstream parts{std::string(places)};
  for (std::string place; std::getline(parts, place, ':');)
    for (const fs::path &file : filesAt(place)) try {
        for (cl_platform_id platform : platformsIn(file))
          if (!isWeft(platform) && !std::ranges::count(platforms, platform)) platforms.push_back(platform);
      } catch (const Error &error) {
        log(fmt::format("the proxy driver leaves out {}: {}", file.string(), error.what()));
      }
  return platforms;
}

std::vector<cl_platform_id> chosenPlatforms() {
  if (!text(Setting::Proxy).empty()) return platformsAt(text(Setting::Proxy));
  std::vector<cl_platform_id> platforms = platformsAt(text(Setting::IcdVendors));
  return platforms.empty() ? platformsAt(systemVendors) : platforms;
}

} // namespace

std::string nameOf(cl_platform_id platform) {
  return queryText(dispatchOf(platform).clGetPlatformInfo, platform, CL_PLATFORM_NAME);
}

bool isWeft(cl_platform_id platform) { return nameOf(platform) == "Weft"; }

std::vector<cl_device_id> devicesOf(cl_platform_id platform) {
  auto *list = dispatchOf(platform).clGetDeviceIDs;
  cl_uint count = 0;
  if (list(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS) return {};
  std::vector<cl_device_id> devices(count);
  if (list(platform, CL_DEVICE_TYPE_ALL, count, devices.data(), nullptr) != CL_SUCCESS) return {};
  return devices;
}

void discover(driver::Devices &found) {
  const std::vector<cl_platform_id> platforms = chosenPlatforms();
  if (platforms.empty()) log("the proxy driver finds no other OpenCL driver");
  for (cl_platform_id platform : platforms) {
    const std::vector<cl_device_id> devices = devicesOf(platform);
    if (devices.empty()) log(fmt::format("the proxy driver leaves out {}, which has no device", nameOf(platform)));
    for (cl_device_id device : devices) try {
        found.push_back(createDevice(device));
      } catch (const Error &error) {
        log(fmt::format("the proxy driver leaves out a device of {}: {}", nameOf(platform), error.what()));
      }
  }
}

} // namespace weft::proxy
