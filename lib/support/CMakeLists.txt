find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

add_library(weft-fmt STATIC fmt.cpp)
get_target_property(fmt_headers fmt::fmt INTERFACE_INCLUDE_DIRECTORIES)
target_include_directories(weft-fmt SYSTEM PUBLIC ${fmt_headers})

add_library(weft-support STATIC
  current_error.cpp descriptor.cpp error.cpp fork.cpp host_memory.cpp log.cpp region.cpp settings.cpp
  shared_library.cpp thread.cpp trace.cpp processor/aarch64.cpp processor/x86_64.cpp)
target_include_directories(weft-support PUBLIC ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(weft-support PUBLIC weft-fmt PRIVATE nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
# The layers above reuse these.
target_precompile_headers(weft-support PRIVATE <algorithm> <chrono> <condition_variable> <filesystem> <functional> <map>
  <mutex> <thread> <variant> <fmt/ranges.h>)
