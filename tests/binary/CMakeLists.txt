add_executable(stand-in-compiler stand_in_compiler.cpp)
target_link_libraries(stand-in-compiler PRIVATE weft-binary)
target_link_options(stand-in-compiler PRIVATE LINKER:--build-id)
set_target_properties(stand-in-compiler PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

weft_test(binary-tests LABEL compiler
  SOURCES compiler_client_test.cpp kernel_cache_test.cpp print_format_test.cpp program_binary_test.cpp stand_in.cpp
  LIBRARIES weft-binary weft-print-format)
target_compile_definitions(binary-tests PRIVATE STAND_IN_COMPILER="$<TARGET_FILE:stand-in-compiler>")
add_dependencies(binary-tests stand-in-compiler)

weft_test(binary-driver-tests LABEL compiler SOURCES whole_driver_test.cpp)
target_compile_definitions(binary-driver-tests PRIVATE FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
