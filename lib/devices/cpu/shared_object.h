#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace weft::cpu {

/// An ELF shared object, loaded from memory so that it needs no folder that allows execution. It holds no
/// descriptor.
class SharedObject {
public:
  /// `name` labels it in the process's memory map. Throws CL_OUT_OF_RESOURCES, as `symbol` does.
  /// With `needsFile`, or under a debugger, it is loaded from a file in the kernel cache, if there can be one.
  SharedObject(const std::string &name, std::string_view image, bool needsFile);

  void *symbol(const std::string &name) const;

private:
  struct Unload {
    void operator()(void *library) const;
  };

  std::unique_ptr<void, Unload> library_;
};

} // namespace weft::cpu
