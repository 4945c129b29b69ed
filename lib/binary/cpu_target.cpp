#include "binary/cpu_target.h"

namespace weft {

uint32_t lanesOf(std::string_view cpu) {
  if (cpu == "x86-64" || cpu == "x86-64-v2") return 4;
  if (cpu == "x86-64-v3") return 8;
  if (cpu == "x86-64-v4") return 16;
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512dq"))
    return 16;
  return __builtin_cpu_supports("avx2") ? 8 : 4;
}

} // namespace weft
