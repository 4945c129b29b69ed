#!/bin/bash
# Usage: tools/arm.sh [CTEST OPTION...]
# Builds Weft for 64-bit Arm on this x86 machine, and runs tests under QEMU: by default a few for each kind of CPU, and
# otherwise those that the options select, on the CPU that QEMU_CPU names. weftc is this machine's, and cross-compiles.
set -euo pipefail
source "$(dirname "$(realpath "$0")")/common.sh"

export QEMU_LD_PREFIX=$root/build-arm/sysroot

install_dependencies
install_packages qemu-user
[[ -d $QEMU_LD_PREFIX/usr ]] || "$root/tools/arm-sysroot.sh" "$QEMU_LD_PREFIX" libstdc++-12-dev "${libraries[@]}" >&2
configure build -DBUILD_TESTING=ON
build build weftc weftd with-server api-test binary-driver-tests
configure build-arm --toolchain "$root/cmake/Aarch64.cmake" "${unity[@]}" -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON \
  -DWEFT_BUILT_WEFTC="$root/build/bin/weftc"
install_packages clang-tidy-22
clang-tidy-22 --quiet "$root/lib/support/processor/aarch64.cpp" -- --target=aarch64-linux-gnu \
  --sysroot="$QEMU_LD_PREFIX" -std=c++20 -I"$root/lib" -DCL_TARGET_OPENCL_VERSION=300
if (($# > 0)); then
  build build-arm all
  "$root/tools/emulate-arm.sh" ctest --test-dir "$root/build-arm" --parallel "$(nproc)" --output-on-failure "$@"
else
  build build-arm arm-sample
  "$root/tools/emulate-arm.sh" ctest --test-dir "$root/build-arm/tests/arm" --parallel "$(nproc)" --output-on-failure
fi
