# What tools/arm.sh runs by default: a sample of the suites, which emulation makes slow.
add_custom_target(arm-sample DEPENDS weft weftd api-test builtin_tests differential-tests binary-driver-tests with-server)

# arm_test(<name> <CPU> <settings> <command>...)
function(arm_test name cpu settings)
  add_test(NAME Arm.${name} COMMAND ${ARGN})
  set_tests_properties(Arm.${name} PROPERTIES LABELS arm TIMEOUT 240 ENVIRONMENT "QEMU_CPU=${cpu};${settings}")
endfunction()

set(neon neoverse-n1)
set(sve128 max,sve128=on,pauth=off)
set(sve256 max,sve256=on,pauth=off)
set(api $<TARGET_FILE:api-test> --gtest_brief=1)
set(slow *SpansSeveralBlocks*:*VeryLong*:*LongSum*)

# QEMU 7.2 aborts when a forked child starts a thread.
arm_test(ContractWithLargePages ${neon} QEMU_PAGESIZE=65536 ${api} --gtest_filter=On/*/Cpu-${slow}:*TwoProcesses*)
arm_test(ProductsWithoutDotInstructions cortex-a53 "" ${api} --gtest_filter=*Gemm*Each*/Cpu)
set(first_seed 0)
foreach(cpu neon sve128 sve256)
  math(EXPR last_seed "${first_seed} + 1")
  arm_test(RandomKernels/${cpu} ${${cpu}} WEFT_TEST_SEEDS=${first_seed}-${last_seed} differential-tests --gtest_brief=1)
  arm_test(Products/${cpu} ${${cpu}} "" ${api} --gtest_filter=*Gemm*Each*/Cpu)
  arm_test(Builtins/${cpu} ${${cpu}} "" builtin_tests --gtest_brief=1 --gtest_filter=*Dot*:*Locks.*)
  math(EXPR first_seed "${last_seed} + 1")
endforeach()

arm_test(InnerLoopsKeepTheUnitsBusy ${neon} WEFT_CPU_TARGET=generic python3 ${CMAKE_CURRENT_SOURCE_DIR}/inner_loops.py
  ${WEFT_LLVM_ROOT}/bin $<TARGET_FILE:weftc> ${PROJECT_SOURCE_DIR}/tools/bench/kernels ${api} --gtest_filter=*GemmFollowsEachLayout/Cpu)

# Each side is the other's client.
set(x86 ${PROJECT_SOURCE_DIR}/build)
set(shared --gtest_brief=1 --gtest_filter=On/Contract.*Shared*:On/Contract.*Binar*:On/Contract.*Image*:On/Contract.*Print*-*TwoProcesses*)
arm_test(ServesAnX86Client ${neon} WEFT_TEST_DRIVER=remote with-server ${PROJECT_BINARY_DIR}/icd ${x86}/tests/bin/api-test ${shared})
arm_test(UsesAnX86Server ${neon} WEFT_TEST_DRIVER=remote ${x86}/tests/bin/with-server ${x86}/icd $<TARGET_FILE:api-test> ${shared})
arm_test(ExchangesBinaries ${neon} "WEFT_TEST_BINARY=${CMAKE_CURRENT_BINARY_DIR}/program.bin;GTEST_FILTER=StoredBinary.*"
  sh -c [["$0" && "$1" && "$0"]] ${x86}/tests/bin/binary-driver-tests $<TARGET_FILE:binary-driver-tests>)
