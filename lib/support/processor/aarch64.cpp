#ifdef __aarch64__
#include "support/processor/processor.h"

#include "support/error.h"

#include <asm/hwcap.h>
#include <fmt/core.h>
#include <sys/auxv.h>

#include <algorithm>
#include <array>
#include <fstream>

extern "C" void weftCallOnStack(void *argument, void (*function)(void *), std::byte *top);
asm(R"(
  .pushsection .text
  .p2align 2
  .type weftCallOnStack, %function
weftCallOnStack:
  .cfi_startproc
  stp x29, x30, [sp, -16]!
  .cfi_def_cfa_offset 16
  .cfi_offset x29, -16
  .cfi_offset x30, -8
  mov x29, sp
  .cfi_def_cfa_register x29
  mov sp, x2
  blr x1
  mov sp, x29
  ldp x29, x30, [sp], 16
  .cfi_def_cfa sp, 0
  ret
  .cfi_endproc
  .size weftCallOnStack, . - weftCallOnStack
  .popsection
)");

namespace weft::processor {
namespace {

/// Linux reports only what all cores have. The names are LLVM's.
struct Feature {
  const char *name;
  unsigned long word, bit;
};

constexpr std::array features{Feature{"lse", AT_HWCAP, HWCAP_ATOMICS},      Feature{"rcpc", AT_HWCAP, HWCAP_LRCPC},
                              Feature{"fullfp16", AT_HWCAP, HWCAP_ASIMDHP}, Feature{"dotprod", AT_HWCAP, HWCAP_ASIMDDP},
                              Feature{"i8mm", AT_HWCAP2, HWCAP2_I8MM},      Feature{"bf16", AT_HWCAP2, HWCAP2_BF16},
                              Feature{"sha3", AT_HWCAP, HWCAP_SHA3},        Feature{"sve", AT_HWCAP, HWCAP_SVE},
                              Feature{"sve2", AT_HWCAP2, HWCAP2_SVE2}};

/// Of SVE's registers in this thread, or zero.
uint64_t scalableBits() {
  static const bool hasSve = getauxval(AT_HWCAP) & HWCAP_SVE;
  uint64_t bytes = 0;
  if (hasSve) asm volatile(".arch_extension sve\nrdvl %0, #1" : "=r"(bytes));
  return bytes * 8;
}

/// Kernels are compiled for this length.
const uint64_t bitsAtLoad = scalableBits();

uint64_t controls() {
  uint64_t value = 0;
  asm volatile("mrs %0, fpcr" : "=r"(value));
  return value;
}

void setControls(uint64_t value) { asm volatile("msr fpcr, %0" : : "r"(value) : "memory"); }

struct Maker {
  uint32_t number, pciId;
  const char *name;
};

constexpr std::array<Maker, 8> makers{{{0x41, 0x13B5, "Arm"},
                                       {0x46, 0x10CF, "Fujitsu"},
                                       {0x48, 0x19E5, "HiSilicon"},
                                       {0x4E, 0x10DE, "NVIDIA"},
                                       {0x51, 0x17CB, "Qualcomm"},
                                       {0x61, 0x106B, "Apple"},
                                       {0x6D, 0x1414, "Microsoft"},
                                       {0xC0, 0x1DEF, "Ampere"}}};

/// Arm's own cores, by their part number.
constexpr std::array<std::pair<uint32_t, const char *>, 10> parts{{{0xD03, "Cortex-A53"},
                                                                   {0xD05, "Cortex-A55"},
                                                                   {0xD08, "Cortex-A72"},
                                                                   {0xD0B, "Cortex-A76"},
                                                                   {0xD0C, "Neoverse N1"},
                                                                   {0xD40, "Neoverse V1"},
                                                                   {0xD49, "Neoverse N2"},
                                                                   {0xD4F, "Neoverse V2"},
                                                                   {0xD84, "Neoverse V3"},
                                                                   {0xD8E, "Neoverse N3"}}};

/// The number at the start of a file about the first core, or zero.
uint64_t coreValue(const std::string &name, std::ios_base &(*base)(std::ios_base &) = std::dec) {
  uint64_t value = 0;
  std::ifstream("/sys/devices/system/cpu/cpu0/" + name) >> base >> value;
  return value;
}

} // namespace

/// `yield` does nothing on these cores, and this takes about as long as x86's `pause`.
void pause() { asm volatile("isb"); }

bool hasDefaultFloatControls() { return controls() == 0; }

void runKernel(void *argument, void (*function)(void *), std::byte *top) {
  require(scalableBits() == bitsAtLoad, CL_OUT_OF_RESOURCES,
          "a thread has changed its SVE vector length to {} bits, and kernels are compiled for {}", scalableBits(),
          bitsAtLoad);
  const uint64_t own = controls();
  uint64_t flags = 0;
  asm volatile("mrs %0, fpsr" : "=r"(flags));
  // Writing the controls drains the pipeline.
  if (own) setControls(0);
  weftCallOnStack(argument, function, top);
  if (own) setControls(own);
  asm volatile("msr fpsr, %0" : : "r"(flags));
}

/// Cores of several models may run one kernel, so the name lists features and no model.
std::string targetName(std::string_view wanted) {
  std::string name(wanted);
  if (name.empty()) {
    name = "generic";
    for (const auto &[feature, word, bit] : features)
      if (getauxval(word) & bit) name += fmt::format("+{}", feature);
  }
  return bitsAtLoad ? fmt::format("{}+vl{}", name, bitsAtLoad) : name;
}

Vectors vectorsOf(std::string_view target) {
  auto has = [&](const char *feature) { return target.find(feature) != std::string_view::npos; };
  return {.bytes = has("+vl256")   ? 32U
                   : has("+vl512") ? 64U
                                   : 16U,
          .registers = 32,
          .multipliesBytes = has("+i8mm"),
          .multipliesBfloats = has("+bf16"),
          .dotsAlikeBytes = has("+dotprod"),
          .dotsMixedBytes = has("+i8mm")};
}

/// Apple's cores do about half the work with `bfdot` and `bfmmla` that they do with multiply-adds.
bool hasFastBfloatDot(std::string_view target, const Model &model) {
  return target.find("+bf16") != std::string_view::npos && model.vendor != "Apple";
}

/// `targetName` is never empty here.
std::string fingerprint() { return {}; }

Model identify() {
  const uint64_t id = coreValue("regs/identification/midr_el1", std::hex);
  const auto *maker = std::ranges::find(makers, id >> 24 & 0xFF, &Maker::number);
  const auto *part = std::ranges::find(parts, id >> 4 & 0xFFF, &decltype(parts)::value_type::first);
  if (maker == makers.end()) maker = makers.begin();
  Model model{.name = fmt::format("{} {}", maker->name,
                                  maker == makers.begin() && part != parts.end() ? part->second : "AArch64 CPU"),
              .vendor = maker->name,
              .vendorId = maker->pciId,
              .megahertz = static_cast<uint32_t>(coreValue("cpufreq/cpuinfo_max_freq") / 1000)};
  // The C library does not know the caches here. Linux gives them in KiB.
  for (int index = 0; index < 4; ++index)
    model.cacheBytes = std::max(model.cacheBytes, coreValue(fmt::format("cache/index{}/size", index)) << 10);
  return model;
}

} // namespace weft::processor
#endif
