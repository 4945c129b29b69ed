// Waits by way of the application's `Waiter`. Without one these functions do nothing, and OpenCL's own calls block.
#pragma once

#include "weft/device.h"

#include <CL/cl_ext_weft.h>

namespace weft::tensor::detail {

/// A wait must go on if the device may still be using the application's memory, or if the caller cannot throw.
enum class Interruption { Allowed, Forbidden };

bool hasWaiter();

/// Returns false if there is no waiter.
bool awaitCondition(const TimedWait &isOver, Interruption interruption);

/// Comes before a blocking call, which then returns at once and reports any failure.
/// With `assist`, the thread runs kernels meanwhile, as it would in that call. Without it, flush the queue first.
void awaitEvent(cl_event event, clAssistEventWEFT_t *assist);

} // namespace weft::tensor::detail
