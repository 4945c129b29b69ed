// Waits by way of the application's `Waiter`. Without one these functions do nothing, and OpenCL's own calls block.
#pragma once

#include "weft/device.h"

#include <CL/cl.h>

namespace weft::tensor::detail {

/// A wait must go on if the device may still be using the application's memory, or if the caller cannot throw.
enum class Interruption { Allowed, Forbidden };

/// Returns false if there is no waiter.
bool awaitCondition(const TimedWait &isOver, Interruption interruption);

// These two come before a blocking call, which then returns at once and reports any failure.
void awaitEvent(cl_event event, Interruption interruption = Interruption::Allowed);
/// With `polls` it first spins for a moment, which takes a core from a CPU device.
void awaitQueue(cl_command_queue queue, Interruption interruption, bool polls);

} // namespace weft::tensor::detail
