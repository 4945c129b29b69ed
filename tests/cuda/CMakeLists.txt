# The sanitizer builds use the stand-in of the normal build.
if(WEFT_SANITIZE)
  return()
endif()

find_package(fmt REQUIRED)

add_library(weft-ptxas STATIC ptxas.cpp)
set_target_properties(weft-ptxas PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(weft-ptxas PUBLIC ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(weft-ptxas PUBLIC fmt::fmt weft-scratch-folder)

add_library(cuda-stand-in SHARED
  stand_in/arrays.cpp stand_in/contexts.cpp stand_in/control.cpp stand_in/data.cpp stand_in/exports.cpp stand_in/graphs.cpp
  stand_in/grid.cpp stand_in/integer.cpp stand_in/matrix.cpp stand_in/memory.cpp stand_in/modules.cpp stand_in/parse.cpp
  stand_in/real.cpp stand_in/streams.cpp stand_in/textures.cpp stand_in/thread.cpp stand_in/transfers.cpp
  stand_in/warpgroups.cpp)
target_link_libraries(cuda-stand-in PRIVATE weft-ptxas)
target_precompile_headers(cuda-stand-in PRIVATE <fmt/format.h> <chrono> <deque> <functional> <map>)
set(stand_in_folder ${PROJECT_BINARY_DIR}/tests/stand-in)
set_target_properties(cuda-stand-in PROPERTIES OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${stand_in_folder})

# cuda_test(<name> <program> <filter> [<setting>...])
# Runs those tests of a program on the stand-in.
function(cuda_test name program filter)
  add_test(NAME Cuda.${name} COMMAND ${program} --gtest_brief=1 --gtest_filter=${filter})
  set_tests_properties(Cuda.${name} PROPERTIES LABELS cuda TIMEOUT 900
    ENVIRONMENT "LD_LIBRARY_PATH=${stand_in_folder};WEFT_DEVICES=cuda;WEFT_TEST_DRIVER=cuda;${ARGN}")
endfunction()

function(cuda_program name)
  weft_test_program(${name} ${ARGN})
  add_dependencies(${name} cuda-stand-in weft)
endfunction()

cuda_program(cuda-device-test device_test.cpp)
cuda_program(cuda-fault-test fault_test.cpp traffic_test.cpp)
target_include_directories(cuda-fault-test PRIVATE ${PROJECT_SOURCE_DIR}/lib)

cuda_test(Faults cuda-fault-test *)
cuda_test(Limits cuda-device-test *)
cuda_test(ReductionsOnSm90 cuda-device-test *Reductions*:*WorkGroupFunctions* STAND_IN_CAPABILITY=90)
cuda_test(Contract api-test On/*)
foreach(capability 90 100)
  cuda_test(ContractOnSm${capability} api-test On/Contract.* STAND_IN_CAPABILITY=${capability})
endforeach()
cuda_test(Builtins builtin_tests *)
# Sub-groups are warps.
cuda_test(Groups group-test -*/required4:*/required8:*/required16)
cuda_test(Images image-builtin-tests *)
cuda_test(Math math-test *)
# This architecture mixes half and float in one instruction.
cuda_test(HalvesOnSm100 builtin_tests */half STAND_IN_CAPABILITY=100)
cuda_test(RandomKernels differential-tests *)
# The long kernels test a choice of the CPU's, and the stand-in has too little memory or speed for the two large cases.
cuda_test(Sources compiler-tests Source.*:Vectorizer.*-*LongKernel*:*Gibibytes:*LargeOutput*)

# An empty file hides a driver that the machine may have.
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/no-driver/libcuda.so.1 "")
add_test(NAME Cuda.WithoutADriverTheLogSaysSo COMMAND clinfo --list)
set_tests_properties(Cuda.WithoutADriverTheLogSaysSo PROPERTIES LABELS cuda
  PASS_REGULAR_EXPRESSION "no CUDA device: cannot open NVIDIA's driver.*Device #0" FAIL_REGULAR_EXPRESSION "Device #1"
  ENVIRONMENT "LD_LIBRARY_PATH=${CMAKE_CURRENT_BINARY_DIR}/no-driver;WEFT_DEVICES=cuda cpu;WEFT_LOG=1;OCL_ICD_VENDORS=${PROJECT_BINARY_DIR}/icd")

weft_test(cuda-code-test LABEL cuda SOURCES code_test.cpp LIBRARIES weft-ptxas)
target_compile_definitions(cuda-code-test PRIVATE WEFTC="$<TARGET_FILE:weftc>"
  SOURCE_ROOT="${PROJECT_SOURCE_DIR}" NVCC_SCRIPT="${PROJECT_SOURCE_DIR}/tools/bench/nvcc/compile.sh")

find_path(WEFT_CUDA_INCLUDE cuda.h PATHS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES include)
if(WEFT_CUDA_INCLUDE)
  weft_test(cuda-declarations-test LABEL cuda SOURCES declarations_test.cpp)
  target_include_directories(cuda-declarations-test PRIVATE ${PROJECT_SOURCE_DIR}/lib)
  target_include_directories(cuda-declarations-test SYSTEM PRIVATE ${WEFT_CUDA_INCLUDE})
endif()
