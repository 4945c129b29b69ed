#!/bin/bash
# Usage: tools/sanitize.sh SANITIZERS [CTEST OPTION...]
# Runs the runtime's own tests under sanitizers, named as in -fsanitize=. The compiler, the stand-ins for GPUs and
# weftd are those of the normal build.
set -euo pipefail
source "$(dirname "$(realpath "$0")")/common.sh"

sanitizers=${1:?name the sanitizers, such as address,undefined or thread}
folder=build-${sanitizers//,/-}

install_dependencies
install_packages clinfo libclang-rt-22-dev
install_ptxas
configure build -DBUILD_TESTING=ON
build build weftc cuda-stand-in with-server
configure "$folder" "${unity[@]}" "-DWEFT_SANITIZE=$sanitizers"
build "$folder" lib/CL/all tests/support/all tests/api/all tests/cpu/all
# ThreadSanitizer would sleep for a second as each test exits, and end a forked child that starts a thread.
export TSAN_OPTIONS=atexit_sleep_ms=0:die_after_fork=0
export WEFT_COMPILER=$root/build/bin/weftc
# Its time goes into its reference, and the kernels that it checks are not sanitized.
slow=GemmSpansSeveralBlocks
run_tests "$folder" --label-regex '^(api|cpu)$' --exclude-regex $slow "${@:2}"
contract=("$root/$folder/tests/bin/api-test" --gtest_brief=1 "--gtest_filter=On/*-*$slow*")
LD_LIBRARY_PATH=$root/build/tests/stand-in WEFT_TEST_DRIVER=cuda "${contract[@]}"
WEFT_TEST_DRIVER=remote "$root/build/tests/bin/with-server" "$root/build/icd" "${contract[@]}"
level0=$root/build/lib/liblevel0-stand-in.so
[[ ! -f $level0 ]] || ZE_ENABLE_ALT_DRIVERS=$level0 WEFT_TEST_DRIVER=level0 "${contract[@]}"
