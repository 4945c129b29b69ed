#pragma once

#include "CL/core/memory_object.h"

namespace weft {

/// Pixels in rows and slices. They are stored and moved between devices as the bytes of a buffer are.
class Image final : public MemoryObject {
public:
  Image(Context &context, cl_mem_flags flags, const driver::ImageLayout &layout, void *hostPointer,
        std::vector<cl_mem_properties> properties);
  /// Shares the first bytes of a buffer or of another image.
  Image(MemoryObject &parent, cl_mem_flags flags, const driver::ImageLayout &layout,
        std::vector<cl_mem_properties> properties, Kinship kinship = Kinship::Known);

  cl_mem_object_type type() const override { return layout_.type; }
  const driver::ImageLayout &layout() const { return layout_; }

  /// Throws unless the device has images of this size and format.
  const driver::ImageFormat &formatOn(const Device &device) const;

  /// What a kernel on the device is passed.
  const driver::Image &viewOn(Device &device);

private:
  const driver::ImageLayout layout_;
  std::mutex viewMutex_;
  std::map<const Device *, std::unique_ptr<driver::Image>> views_;
};

/// True if the size and the row pitch are within the device's limits.
bool fits(const driver::ImageLayout &layout, const Device &device);

} // namespace weft
