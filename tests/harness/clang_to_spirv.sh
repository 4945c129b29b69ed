#!/bin/bash
# Writes SPIR-V with Clang and Khronos's translator, as a WEFT_TEST_PRODUCER. It takes the arguments that the tests give
# to weftc: --target=spirv --options=OPTIONS SOURCE -o MODULE. CLANG and LLVM_SPIRV are the commands, with any options:
#
#   export WEFT_TEST_SPIRV=1 WEFT_TEST_DRIVER=cpu WEFT_TEST_PRODUCER=$PWD/tests/harness/clang_to_spirv.sh
#   CLANG='clang-15 -O0' LLVM_SPIRV=llvm-spirv-19 WEFT_TEST_SEEDS=+100 build/tests/bin/differential-tests
set -eu

read -ra clang <<<"${CLANG:-clang} ${2#--options=}"
read -ra translator <<<"${LLVM_SPIRV:-llvm-spirv}"
fail() {
  echo "The producer failed in $1"
  exit 1
}
"${clang[@]}" -x cl -c -emit-llvm --target=spir64 "$3" -o "$5.bc" || fail Clang
"${translator[@]}" "$5.bc" -o "$5" || fail 'the translator'
