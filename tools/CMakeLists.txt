find_package(CLI11 REQUIRED)

add_executable(weftc weftc/main.cpp)
target_link_libraries(weftc PRIVATE weft-compiler CLI11::CLI11)
# The build id identifies the compiler in the kernel cache. At a fixed address, LLVM's tables need no relocating, which
# would be most of the start-up time.
set_target_properties(weftc PROPERTIES POSITION_INDEPENDENT_CODE OFF)
target_link_options(weftc PRIVATE -no-pie LINKER:--build-id=fast)

add_subdirectory(bench)
add_subdirectory(weftd)
