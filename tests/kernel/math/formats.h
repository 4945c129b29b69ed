#pragma once

#include "harness/device.h"

#include <cstdint>
#include <numbers>

namespace weft::test {

using Half = _Float16;

/// Holds any half, float or double exactly, with at least 11 bits to spare for references.
using Exact = long double;

inline constexpr Exact pi = std::numbers::pi_v<Exact>;

template <class T> struct Format;

template <> struct Format<Half> {
  using Bits = uint16_t;
  static constexpr const char *name = "half", *bitsName = "ushort";
  static constexpr int digits = 11, maxExponent = 15;
};

template <> struct Format<float> {
  using Bits = uint32_t;
  static constexpr const char *name = "float", *bitsName = "uint";
  static constexpr int digits = 24, maxExponent = 127;
};

template <> struct Format<double> {
  using Bits = uint64_t;
  static constexpr const char *name = "double", *bitsName = "ulong";
  static constexpr int digits = 53, maxExponent = 1023;
};

/// Calls check.operator()<T>() for each floating-point type that the device offers.
template <class Check> void forEachFormat(const Device &device, Check check) {
  check.template operator()<float>();
  check.template operator()<double>();
  if (device.device.getInfo<CL_DEVICE_EXTENSIONS>().find("cl_khr_fp16") != std::string::npos)
    check.template operator()<Half>();
}

/// OpenCL C that names the type `T`, and the unsigned integer of its size `Bits`.
template <class T> std::string prelude() {
  std::string pragma = std::is_same_v<T, Half> ? "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n" : "";
  return pragma + "#define T " + Format<T>::name + "\n#define Bits " + Format<T>::bitsName + "\n";
}

} // namespace weft::test
