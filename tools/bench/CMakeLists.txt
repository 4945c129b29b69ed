find_package(nlohmann_json REQUIRED)
find_package(OpenCL REQUIRED)
find_package(Threads REQUIRED)

file(GLOB kernel_files CONFIGURE_DEPENDS kernels/*.cl)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${kernel_files})
set(kernel_sources "")
foreach(kernel_file IN LISTS kernel_files)
  cmake_path(GET kernel_file STEM name)
  file(READ ${kernel_file} source)
  string(APPEND kernel_sources "{\"${name}\", R\"kernel(${source})kernel\"},\n")
endforeach()
file(CONFIGURE OUTPUT kernel_sources.inc CONTENT "@kernel_sources@" @ONLY)

add_library(weft-bench-parts STATIC
  case.cpp catalogue.cpp chart.cpp child_process.cpp cuda.cpp host.cpp json.cpp measuring.cpp opencl.cpp products.cpp
  replay.cpp results.cpp runner.cpp table.cpp transfers.cpp
  cases/grids.cpp cases/integers.cpp cases/linear_algebra.cpp cases/simulation.cpp cases/statistics.cpp)
target_include_directories(weft-bench-parts PUBLIC ${PROJECT_SOURCE_DIR}/tools PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(weft-bench-parts PUBLIC weft-fmt nlohmann_json::nlohmann_json
  PRIVATE OpenCL::OpenCL Threads::Threads weft-devices weft-headers)
target_precompile_headers(weft-bench-parts PRIVATE <algorithm> <chrono> <functional> <random> <fmt/format.h>)
# The FMA peak is measured with a * b + c.
set_source_files_properties(host.cpp PROPERTIES COMPILE_OPTIONS "-O2;-ffp-contract=fast"
  SKIP_PRECOMPILE_HEADERS ON)
# The driver's headers need OpenCL 3.0, and the other files keep to 1.2.
set_source_files_properties(cuda.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_executable(weft-bench main.cpp)
target_link_libraries(weft-bench PRIVATE weft-bench-parts CLI11::CLI11)

add_executable(weft-tensor-bench tensors/main.cpp)
target_link_libraries(weft-tensor-bench PRIVATE Weft::tensor)

add_subdirectory(glsl)
add_subdirectory(remote)
