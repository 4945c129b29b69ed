#!/bin/bash
# Usage: tools/bench/nvcc/compile.sh KERNEL.cl OUTPUT.ptx [NVCC OPTION...]
# Compiles one of the benchmark's kernels with nvcc. It respells only what a macro in opencl.cu cannot: vector literals,
# pointers to global and local memory, and functions that are not kernels.
set -euo pipefail
source=$(mktemp --suffix=.cu)
trap 'rm "$source"' EXIT
sed --regexp-extended '
  /^#pragma OPENCL/d
  s/\((float[234]|half2)\)\(/\1(/g
  s/\bglobal //g
  s/\blocal (\w+) \*/LocalPointer<\1> /g
  /^kernel /! s/^\w+ \w+\(/static __device__ &/' "$1" >"$source"
nvcc --ptx --std=c++17 --pre-include "$(dirname "$(realpath "$0")")/opencl.cu" "${@:3}" "$source" --output-file "$2"
