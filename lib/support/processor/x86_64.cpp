#ifdef __x86_64__
#include "support/processor/processor.h"

#include "support/system_files.h"

#include <cpuid.h>
#include <fmt/core.h>
#include <fpu_control.h>
#include <immintrin.h>
#include <unistd.h>

#include <algorithm>

namespace weft::processor {
namespace {

[[gnu::naked]] void callOnStack(void * /*argument*/, void (* /*function*/)(void *), std::byte * /*top*/) {
  asm(R"(
    push %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    mov %rdx, %rsp
    call *%rsi
    leave
    .cfi_def_cfa %rsp, 8
    ret
  )");
}

} // namespace

void pause() { _mm_pause(); }

bool hasDefaultFloatControls() {
  fpu_control_t x87 = 0; // The C library's printf rounds as this says.
  _FPU_GETCW(x87);
  return (_mm_getcsr() & ~_MM_EXCEPT_MASK) == _MM_MASK_MASK && x87 == _FPU_DEFAULT;
}

void runKernel(void *argument, void (*function)(void *), std::byte *top) {
  const unsigned controls = _mm_getcsr();
  _mm_setcsr(_MM_MASK_MASK);
  callOnStack(argument, function, top);
  _mm_setcsr(controls);
}

std::string targetName(std::string_view wanted) { return std::string(wanted); }

/// A name other than an x86-64 level counts as the host.
Vectors vectorsOf(std::string_view target) {
  constexpr Vectors sse{16, 16}, avx2{32, 16}, avx512{64, 32};
  auto withDots = [](Vectors vectors, bool hasVnni) {
    vectors.dotsMixedBytes = hasVnni;
    return vectors;
  };
  if (target == "x86-64" || target == "x86-64-v2") return sse;
  if (target == "x86-64-v3") return avx2;
  if (target == "x86-64-v4") return avx512;
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512dq"))
    return withDots(avx512, __builtin_cpu_supports("avx512vnni"));
  return __builtin_cpu_supports("avx2") ? withDots(avx2, __builtin_cpu_supports("avxvnni")) : sse;
}

/// `vdpbf16ps` has twice the peak rate of multiply-adds on a Zen 4 or 5, and half of it on Sapphire Rapids.
bool hasFastBfloatDot(std::string_view target, const Model &model) {
  return !target.starts_with("x86-64") && __builtin_cpu_supports("avx512bf16") && model.vendor == "AuthenticAMD";
}

std::string fingerprint() {
  struct Registers {
    uint32_t a = 0, b = 0, c = 0, d = 0;
  };
  auto leaf = [](uint32_t number, uint32_t part) {
    Registers result;
    __get_cpuid_count(number, part, &result.a, &result.b, &result.c, &result.d);
    return result;
  };
  Registers vendor = leaf(0, 0), model = leaf(1, 0), newer = leaf(7, 0), newest = leaf(7, 1), amd = leaf(0x80000001, 0);
  // These two also depend on the registers that the operating system saves.
  bool avx = __builtin_cpu_supports("avx"), avx512 = __builtin_cpu_supports("avx512f");
  return fmt::format("{} {} {} {} {} {} {} {} {} {} {} {} {}", vendor.b, model.a, model.c, model.d, newer.b, newer.c,
                     newer.d, newest.a, newest.d, amd.c, amd.d, avx, avx512);
}

Model identify() {
  const std::string vendor = processorField("vendor_id");
  return {.name = processorField("model name"),
          .vendor = vendor,
          .vendorId = vendor == "GenuineIntel"   ? 0x8086U
                      : vendor == "AuthenticAMD" ? 0x1022U
                                                 : 0,
          .megahertz = static_cast<uint32_t>(std::strtoul(processorField("cpu MHz").c_str(), nullptr, 10)),
          .cacheBytes =
              static_cast<uint64_t>(std::max({sysconf(_SC_LEVEL3_CACHE_SIZE), sysconf(_SC_LEVEL2_CACHE_SIZE), 0L}))};
}

} // namespace weft::processor
#endif
