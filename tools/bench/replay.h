// A chain of small kernels, enqueued one by one or replayed from a command buffer.
#pragma once

#include "bench/runner.h"

namespace weft::bench {

enum class Submission { Enqueued, Replayed };

/// The time is that of the whole chain, from the first call to the end of clFinish.
Measurement measureChain(const Platform &platform, Submission submission, const Effort &effort);

} // namespace weft::bench
