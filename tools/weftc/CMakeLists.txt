add_executable(weftc main.cpp)
target_link_libraries(weftc PRIVATE weft-compiler CLI11::CLI11)
target_compile_definitions(weftc PRIVATE WEFT_VERSION="${PROJECT_VERSION}")
# The build id identifies the compiler in the kernel cache. At a fixed address, LLVM's tables need no relocating, which
# would be most of the start-up time.
set_target_properties(weftc PROPERTIES POSITION_INDEPENDENT_CODE OFF)
target_link_options(weftc PRIVATE -no-pie LINKER:--build-id=fast)
include(${PROJECT_SOURCE_DIR}/cmake/Translator.cmake)
