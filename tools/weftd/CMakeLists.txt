find_package(OpenCL REQUIRED)

add_executable(weftd
  announcement.cpp executor.cpp links.cpp listener.cpp log.cpp main.cpp memory.cpp objects.cpp served.cpp worker.cpp
  worker_process.cpp)
target_include_directories(weftd PRIVATE ${PROJECT_SOURCE_DIR}/tools)
target_compile_definitions(weftd PRIVATE WEFT_VERSION="${PROJECT_VERSION}")
target_link_libraries(weftd PRIVATE weft-devices weft-wire OpenCL::OpenCL CLI11::CLI11)
target_precompile_headers(weftd PRIVATE options.h <map> <deque> <fmt/core.h>)
