add_library(weft-scratch-folder STATIC scratch_folder.cpp)
set_target_properties(weft-scratch-folder PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(weft-scratch-folder PUBLIC ${PROJECT_SOURCE_DIR}/tests)

add_library(weft-test-harness STATIC command_buffer.cpp device.cpp failures.cpp main.cpp spirv.cpp)
target_compile_definitions(weft-test-harness PUBLIC CL_HPP_TARGET_OPENCL_VERSION=300 CL_HPP_ENABLE_EXCEPTIONS
  CL_USE_DEPRECATED_OPENCL_1_1_APIS CL_USE_DEPRECATED_OPENCL_1_2_APIS)
# Tests take longer to optimise than to run.
target_compile_options(weft-test-harness PUBLIC -O0)
target_precompile_headers(weft-test-harness PRIVATE <CL/opencl.hpp> <gmock/gmock.h> <filesystem> <fstream> <random>)
set_source_files_properties(main.cpp PROPERTIES COMPILE_DEFINITIONS WEFT_ICD_FOLDER="${PROJECT_BINARY_DIR}/icd")
set_source_files_properties(spirv.cpp PROPERTIES COMPILE_DEFINITIONS WEFTC="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/weftc")
target_link_libraries(weft-test-harness PUBLIC GTest::gmock OpenCL::OpenCL weft-headers weft-scratch-folder)
