#pragma once

#include <sched.h>

#include <bitset>
#include <cstdint>

namespace weft::cpu {

/// By the numbers that the operating system gives them.
using Processors = std::bitset<CPU_SETSIZE>;

/// The part of the machine that a device has.
struct Allotment {
  uint32_t threads = 1;
  Processors processors; ///< Where the threads must stay. None leaves them free.
};

} // namespace weft::cpu
