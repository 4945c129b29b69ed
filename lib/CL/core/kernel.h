#pragma once

#include "CL/core/program.h"
#include "CL/core/work.h"

namespace weft {

/// A kernel function with the arguments set so far. As the specification says, one thread at a time may set them.
class Kernel final : public ContextObject {
public:
  static constexpr ObjectKind kind = ObjectKind::Kernel;

  /// If the program has the kernel at `likelyIndex`, that spares a search.
  Kernel(Program &program, std::string_view name, size_t likelyIndex = 0);
  Kernel(const Kernel &other);

  /// In source order. Kernels that are not declared alike on all devices are left out.
  static std::vector<Ref<Kernel>> createAll(Program &program);

  Program &program() const { return attachment_.program(); }

  /// Null unless it is a built-in kernel.
  const Product *product() const { return product_; }

  /// The name and arguments, which all devices agree on.
  const KernelInfo &signature() const { return *versions_.front().info; }
  /// Throws if the program has no executable for the device, or for one that it is a sub-device of.
  const KernelInfo &infoFor(const Device &device) const { return *versionFor(device).info; }

  driver::KernelShape shapeOn(const Device &device) const;
  /// For queries. A GPU builds the kernel to find out.
  size_t maxGroupSizeOn(const Device &device) const;
  /// For a kernel whose shape has no size of sub-groups. It fills in the query's kernel.
  std::vector<size_t> askVendor(const Device &device, driver::SubGroupQuery query) const;
  /// In each work-group. Zero if the kernel names no number.
  uint64_t requiredSubGroups(const Device &device) const { return versionFor(device).requiredSubGroups; }

  // The index must be that of an argument of the fitting kind.
  void setValue(size_t index, const void *value);
  /// The kernel does not keep the buffer or image alive. Null sets a null pointer.
  void setMemory(size_t index, const MemoryObject *memory);
  void setSharedPointer(size_t index, const void *pointer);
  void setDevicePointer(size_t index, uint64_t address);
  void setLocalSize(size_t index, uint64_t bytes);

  /// Addresses in the buffers that the kernel reaches other than through its arguments.
  void setIndirectPointers(std::vector<uint64_t> addresses) { indirectPointers_ = std::move(addresses); }

  /// The same for shared virtual memory.
  void setIndirectSharedPointers(std::vector<uint64_t> addresses) { indirectSharedPointers_ = std::move(addresses); }

  bool hasAllArguments() const { return std::ranges::all_of(arguments_, &Argument::isSet); }

  /// Of the kernel's variables and of the arguments set so far. Saturates.
  uint64_t localBytes(const Device &device) const;

  /// A launch with the present arguments, or a marker if the range is empty. Throws if an argument is unusable.
  /// A built-in kernel ignores the range.
  Work launch(Device &device, driver::Range range) const;

  /// For a range that names none: the local size that a launch would have, or any good one if the kernel cannot tell.
  Extent suggestLocalSize(Device &device, const driver::Range &range) const;

private:
  struct Version {
    const Device *device;
    Ref<driver::Program> executable;
    size_t index;
    const KernelInfo *info; ///< The attached program keeps it alive.
    uint64_t requiredSubGroups;
    std::optional<BuiltProduct> product;
  };

  struct Argument {
    bool isSet = false;
    uint64_t sharedPointer = 0;
    std::optional<uint64_t> devicePointer;
    WeakReference memory;
    uint64_t localBytes = 0;
  };

  const Version &versionFor(const Device &device) const;

  const Program::Attachment attachment_;
  std::vector<Version> versions_;
  const Product *product_ = nullptr;
  std::vector<Argument> arguments_;
  std::vector<std::byte> values_; ///< The argument block, with room for what each launch fills in.
  std::vector<uint64_t> indirectPointers_, indirectSharedPointers_;
};

} // namespace weft
