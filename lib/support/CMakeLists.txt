find_package(fmt REQUIRED)

add_library(weft-support STATIC current_error.cpp host_memory.cpp log.cpp region.cpp settings.cpp thread.cpp)
target_include_directories(weft-support PUBLIC ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(weft-support PUBLIC fmt::fmt-header-only)
