weft_test(cpu-test LABEL cpu SOURCES assist_test.cpp driver_test.cpp process_test.cpp tiers_test.cpp
  LIBRARIES weft-devices)
target_compile_definitions(cpu-test PRIVATE WEFT_BUILT_COMPILER="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/weftc")
add_dependencies(cpu-test weft)
# The sanitizers replace operator new themselves, and do not go with a debugger.
if(NOT WEFT_SANITIZE)
  target_sources(cpu-test PRIVATE allocation_test.cpp debug_test.cpp)
endif()

weft_test(check-test LABEL cpu SOURCES check_test.cpp)
