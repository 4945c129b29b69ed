#include "support/shared_library.h"

#include "support/error.h"

#include <dlfcn.h>

namespace weft {

SharedLibrary::SharedLibrary(const char *file, std::string title)
    : handle_(dlopen(file, RTLD_NOW | RTLD_LOCAL)), title_(std::move(title)) {
  if (!handle_) fail(CL_DEVICE_NOT_FOUND, "cannot open {}: {}", title_, dlerror());
}

void *SharedLibrary::addressOf(const char *symbol) const {
  void *address = dlsym(handle_, symbol);
  require(address, CL_DEVICE_NOT_FOUND, "{} is too old: it has no {}", title_, symbol);
  return address;
}

} // namespace weft
