// A queue's commands on a CUDA stream.
//
// A command for the GPU alone is issued at once, on the thread that submits it, if those before it have been. Each
// stream has a thread that takes the commands in order: it carries out those that need the host, waits for the others,
// and reports them all. No CUDA callback is used, since a report may lead to more CUDA calls.
#pragma once

#include "devices/cuda/gpu.h"
#include "devices/driver.h"

#include <condition_variable>

namespace weft::cuda {

/// What the streams of one GPU share. It is never destroyed.
struct Schedule {
  std::mutex mutex; ///< Guards the lists of commands, and the state of each.
  std::condition_variable commandFinished;
};

std::unique_ptr<driver::Stream> createStream(Gpu &gpu, Schedule &schedule);

} // namespace weft::cuda
