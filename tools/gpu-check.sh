#!/bin/bash
# Usage: tools/gpu-check.sh [--pack]
# Builds Weft, packs it with its GPU tests and the benchmark as build/gpu-check.tar.gz, and runs the check on this
# machine. With --pack it runs nothing: unpack the archive on a machine with a GPU, and run gpu-check/run there.
set -euo pipefail
source "$(dirname "$(realpath "$0")")/common.sh"

if [[ $# != 0 && $* != --pack ]]; then
  echo "Usage: $0 [--pack]" >&2
  exit 2
fi

tests=(api-test builtin_tests compiler-tests cuda-device-test group-test image-builtin-tests math-test)
install_dependencies
install_packages glslang-tools
configure build -DBUILD_TESTING=ON
build build weft weftc tools/bench/all "${tests[@]}"

cd "$root/build"
rm -rf gpu-check
mkdir -p gpu-check/{bin,lib,ptx}
if command -v nvcc >/dev/null; then
  for kernel in "$root"/tools/bench/kernels/*.cl; do
    "$root/tools/bench/nvcc/compile.sh" "$kernel" "gpu-check/ptx/$(basename "$kernel" .cl).ptx" -arch=compute_75
  done
fi
cp bin/weftc bin/weft-bench "${tests[@]/#/tests/bin/}" gpu-check/bin
if [[ -x bin/weft-glsl-bench ]]; then
  cp bin/weft-glsl-bench gpu-check/bin
  install -D --mode=644 --target-directory=gpu-check/glsl tools/bench/glsl/*.spv
fi
cp lib/libweft.so gpu-check/lib
cp "$root/tests/on-hardware.sh" gpu-check/run
strip gpu-check/bin/* gpu-check/lib/*
# All that they link to, except the C library.
ldd gpu-check/bin/* gpu-check/lib/* | awk '$2 == "=>" && $1 !~ /^lib[cm]\.so/ { print $3 }' | sort --unique |
  xargs cp --dereference --target-directory=gpu-check/lib
tar --create --gzip --file=gpu-check.tar.gz gpu-check
du --human-readable --apparent-size "$PWD/gpu-check.tar.gz"

(($# > 0)) || gpu-check/run
