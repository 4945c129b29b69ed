// How colours are stored in images.
#pragma once

#include "devices/image_layout.h"

#include <span>

namespace weft {

/// Zero unless the specification has such a format, whether or not a device has it.
uint64_t pixelBytes(driver::PixelFormat format);

/// Converts the `color` of clEnqueueFillImage as a kernel's write would. The format is one that a device has.
void packPixel(driver::PixelFormat format, const void *color, std::span<std::byte> pixel);

} // namespace weft
