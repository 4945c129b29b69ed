find_package(fmt REQUIRED)

add_library(weft-support STATIC current_error.cpp error.cpp host_memory.cpp log.cpp region.cpp settings.cpp thread.cpp)
target_include_directories(weft-support PUBLIC ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(weft-support PUBLIC fmt::fmt-header-only)
# The layers above reuse these.
target_precompile_headers(weft-support PRIVATE <algorithm> <chrono> <condition_variable> <filesystem> <functional> <map>
  <mutex> <thread> <variant> <fmt/ranges.h>)
