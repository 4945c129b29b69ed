#pragma once

#include "devices/command.h"
#include "devices/cpu/workspace.h"

#include <atomic>

namespace weft::cpu {

/// Runs groups of checked code. At a fault it sets `hasFault` and, if it is the first to, throws CL_OUT_OF_RESOURCES
/// with a report. It stops soon after another thread has set it.
void runChecked(const driver::Launch &command, const abi::Launch &launch, Workspace &workspace, Interval groups,
                std::atomic<bool> &hasFault);

} // namespace weft::cpu
