find_package(GTest REQUIRED)
find_package(OpenCL REQUIRED)
include(GoogleTest)
# The tests share the harness's precompiled header, so it must be built with the flags of a program.
set(CMAKE_POSITION_INDEPENDENT_CODE OFF)

# weft_test(<name> LABEL <label> SOURCES <file>... [LIBRARIES <target>...])
# A GoogleTest program that sees this build's driver alone, with a kernel cache of its own.
function(weft_test name)
  cmake_parse_arguments(TEST "" "LABEL" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(${name} ${TEST_SOURCES})
  target_link_libraries(${name} PRIVATE weft-test-harness ${TEST_LIBRARIES})
  target_precompile_headers(${name} REUSE_FROM weft-test-harness)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST PROPERTIES LABELS ${TEST_LABEL} TIMEOUT 300)
endfunction()

add_subdirectory(harness)
add_subdirectory(support)
add_subdirectory(binary)
add_subdirectory(api)
add_subdirectory(cpu)
add_subdirectory(compiler)
add_subdirectory(kernel)
