# The sanitizers have their own allocator, and do not follow a process with threads through a fork.
if(WEFT_SANITIZE)
  return()
endif()

find_package(nlohmann_json REQUIRED)
set(WEFT_OTHER_LLVM libLLVM-15.so.1 CACHE STRING "An LLVM of another version, such as that of Debian's PoCL")

weft_test_program(guest-test fork_test.cpp growth_test.cpp host_test.cpp limits_test.cpp memory_test.cpp trace_test.cpp)
target_link_libraries(guest-test PRIVATE nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
set_property(SOURCE host_test.cpp
  PROPERTY COMPILE_DEFINITIONS OTHER_LLVM="${WEFT_OTHER_LLVM}" WEFT_LIBRARY="$<TARGET_FILE:weft>")
gtest_discover_tests(guest-test DISCOVERY_MODE PRE_TEST
  PROPERTIES LABELS guest TIMEOUT 300 ENVIRONMENT LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/tests/stand-in)
