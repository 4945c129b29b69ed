find_package(OpenSSL 3 REQUIRED)

# The tests use these too.
add_library(weft-loopback STATIC local_server.cpp loopback.cpp relay.cpp)
target_include_directories(weft-loopback PUBLIC ${PROJECT_SOURCE_DIR}/tools)
target_link_libraries(weft-loopback PUBLIC weft-binary)
set_source_files_properties(local_server.cpp PROPERTIES COMPILE_DEFINITIONS WEFTD="$<TARGET_FILE:weftd>")
add_dependencies(weft-loopback weftd weft)

add_executable(weft-remote-bench bare_tls.cpp main.cpp)
target_link_libraries(weft-remote-bench PRIVATE weft-loopback weft-bench-parts OpenCL::OpenCL OpenSSL::SSL CLI11::CLI11)
