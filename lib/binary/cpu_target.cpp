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

Language cpuLanguage() {
  return {.features = {"cl_khr_byte_addressable_store", "cl_khr_fp64", "cl_khr_global_int32_base_atomics",
                       "cl_khr_global_int32_extended_atomics", "cl_khr_int64_base_atomics",
                       "cl_khr_int64_extended_atomics", "cl_khr_local_int32_base_atomics",
                       "cl_khr_local_int32_extended_atomics", "__opencl_c_fp64", "__opencl_c_int64"}};
}

} // namespace weft
