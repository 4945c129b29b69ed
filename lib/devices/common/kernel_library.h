// What holds on every device whose kernels weftc compiles with lib/kernel.
#pragma once

#include "binary/launch_abi.h"
#include "devices/capabilities.h"

#include <span>

namespace weft::driver {

/// Sets the extensions, the language's features, the precisions, the atomics and the images.
void describeKernelLibrary(Capabilities &capabilities);

/// Takes out each extension and feature whose name contains one of these, with the flags that go with it.
void dropFeatures(Capabilities &capabilities, std::span<const std::string_view> parts);

/// What a kernel finds at the address in an image argument.
abi::Image describeImage(uint64_t pixels, const ImageLayout &layout);

uint64_t imageArgument(uint64_t description, const ImageLayout &layout);

} // namespace weft::driver
