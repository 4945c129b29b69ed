#pragma once

#include "CL/core/built_in/source.h"
#include "CL/core/device.h"

#include <map>
#include <mutex>

namespace weft {

/// A built-in kernel that is ready for one device.
struct BuiltProduct {
  std::shared_ptr<const Module> module; ///< It has only this kernel.
  Ref<driver::Program> executable;
  driver::Range range; ///< In place of the application's.
  ShapeArgument shape;
};

/// The code of a context's built-in kernels. Products of many shapes share each piece, and it outlives their programs,
/// so a new shape seldom needs the compiler. Any thread may call it.
class BuiltInCode {
public:
  /// The device, and the context's driver for it, must outlive this object. Throws if the build fails.
  BuiltProduct build(const Product &product, const Device &device, driver::Device &driver);

private:
  struct Entry {
    std::mutex mutex; ///< Held while it is compiled, so that it is compiled once. Other entries go on.
    std::shared_ptr<const Module> module;
    Ref<driver::Program> executable;
  };

  /// Makes `plan.source` the text of the entry.
  Entry &entryFor(ProductPlan &plan, const Device &device);

  std::mutex mutex_;
  size_t fixedShapes_ = 0;                                          ///< The entries that are for one shape.
  std::map<std::pair<const Device *, std::string>, Entry> entries_; ///< By the device and the source.
};

} // namespace weft
