#pragma once

#include "devices/vulkan/timeline.h"

namespace weft::vulkan {

/// Whether the host has a part in the command beyond recording it.
bool involvesHost(const driver::Command &command);

std::unique_ptr<driver::GpuQueue> createQueue(const Gpu &gpu, Timeline &timeline);

} // namespace weft::vulkan
