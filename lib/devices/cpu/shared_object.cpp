#include "devices/cpu/shared_object.h"

#include "binary/digest.h"
#include "binary/kernel_cache.h"
#include "support/descriptor.h"
#include "support/error.h"
#include "support/log.h"
#include "support/settings.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <fstream>

namespace weft::cpu {
namespace {

/// File names have a limit that kernel names do not.
constexpr size_t maxLabelLength = 128;

/// A path to `file` that no earlier call gave. It leads through `folder`, the list of the process's descriptors, and so
/// to nothing once both are closed. A debugger that attaches later would otherwise read whatever has taken the file's
/// number, and hang if that is a pipe.
std::string uniquePath(const Descriptor &folder, const Descriptor &file) {
  static std::atomic<uint64_t> count;
  // To a debugger, "self" would be the debugger.
  std::string path = std::filesystem::canonical("/proc/self") / fmt::format("fd/{}/", folder.number());
  // dlopen answers a path that it knows with the old object, and descriptor numbers come round again. So a serial
  // number is spelt out in binary, with steps that lead nowhere.
  for (uint64_t serial = count++; serial; serial /= 2) path += serial % 2 ? "./" : "/";
  return path + std::to_string(file.number());
}

/// Profilers read symbols after the process has ended, and so need a real file. Null if the folder is unusable.
void *loadThroughFolder(const std::filesystem::path &folder, const std::string &label, std::string_view image) {
  auto path = folder / fmt::format("{}-{}.so", label, digest(image));
  auto draft = fmt::format("{}.{}", path.native(), gettid());
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (std::ofstream(draft, std::ios::binary) << image << std::flush) std::filesystem::rename(draft, path, error);
  void *library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!library) log(fmt::format("WEFT_CPU_CODE_FOLDER is unusable: {}", dlerror()));
  return library;
}

/// A debugger opens the file again whenever it needs another section.
bool hasDebugger() {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word;)
    if (word == "TracerPid:") return status >> word && word != "0";
  return false;
}

void *loadThroughCache(std::string_view image) {
  constexpr std::string_view name = "kernel.so";
  auto cache = KernelCache::fromSettings();
  if (!cache || !cache->keepFile(name, image)) return nullptr;
  return dlopen(cache->pathFor(name, image).c_str(), RTLD_NOW | RTLD_LOCAL);
}

} // namespace

void SharedObject::Unload::operator()(void *library) const { dlclose(library); }

SharedObject::SharedObject(const std::string &name, std::string_view image, bool needsFile) {
  std::string label = name.substr(0, maxLabelLength);
  if (auto folder = text(Setting::CpuCodeFolder); !folder.empty())
    library_.reset(loadThroughFolder(folder, label, image));
  else if (needsFile || hasDebugger())
    library_.reset(loadThroughCache(image));
  if (library_) return;

  Descriptor file(memfd_create(label.c_str(), MFD_CLOEXEC));
  if (!file.isOpen() || !file.write(image))
    fail(CL_OUT_OF_RESOURCES, "cannot make a file in memory for {}: {}", name, std::generic_category().message(errno));
  Descriptor folder(open("/proc/self/fd", O_PATH | O_DIRECTORY | O_CLOEXEC));
  if (!folder.isOpen())
    fail(CL_OUT_OF_RESOURCES, "cannot open /proc/self/fd to load {}: {}", name, std::generic_category().message(errno));
  library_.reset(dlopen(uniquePath(folder, file).c_str(), RTLD_NOW | RTLD_LOCAL));
  if (!library_) fail(CL_OUT_OF_RESOURCES, "cannot load the code of {}: {}", name, dlerror());
}

void *SharedObject::symbol(const std::string &name) const {
  void *address = dlsym(library_.get(), name.c_str());
  require(address, CL_OUT_OF_RESOURCES, "the compiled code lacks {}", name);
  return address;
}

} // namespace weft::cpu
