#!/bin/bash
# Usage: tools/test.sh [CTEST OPTION...]
# Installs what is missing, builds everything, and runs the tests: all of them, or for example those of `-L api`.
set -euo pipefail
source "$(dirname "$(realpath "$0")")/common.sh"

install_dependencies
install_packages clinfo pocl-opencl-icd glslang-tools gdb locales libclang-rt-22-dev dbus-daemon iproute2
[[ $(uname -m) != x86_64 ]] || install_packages intel-opencl-icd
install_ptxas
install_pytorch
install_lavapipe
# A unity build is quicker from nothing, and slower after an edit.
[[ -n ${CI:-} ]] || unity=(-DCMAKE_UNITY_BUILD=OFF)
configure build -DBUILD_TESTING=ON "${unity[@]}"
fetch_digits
fetch_avahi
build build all
run_tests build "$@"
