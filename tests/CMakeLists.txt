find_package(GTest REQUIRED)
find_package(OpenCL REQUIRED)
include(GoogleTest)
# The tests share the harness's precompiled header, so it must be built with the flags of a program.
set(CMAKE_POSITION_INDEPENDENT_CODE OFF)

# weft_test_program(<name> <source>...)
# A GoogleTest program that sees this build's driver alone, with a kernel cache of its own.
function(weft_test_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE weft-test-harness)
  target_precompile_headers(${name} REUSE_FROM weft-test-harness)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
endfunction()

# weft_test(<name> LABEL <label> SOURCES <file>... [LIBRARIES <target>...])
# Such a program, whose tests CTest runs one by one.
function(weft_test name)
  cmake_parse_arguments(TEST "" "LABEL" "SOURCES;LIBRARIES" ${ARGN})
  weft_test_program(${name} ${TEST_SOURCES})
  target_link_libraries(${name} PRIVATE ${TEST_LIBRARIES})
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST PROPERTIES LABELS ${TEST_LABEL} TIMEOUT 300)
endfunction()

add_subdirectory(harness)
add_subdirectory(support)
add_subdirectory(binary)
add_subdirectory(api)
add_subdirectory(cpu)
add_subdirectory(compiler)
add_subdirectory(kernel)
add_subdirectory(bench)
add_subdirectory(cuda)
add_subdirectory(remote)
