cmake_minimum_required(VERSION 3.25)

set(WEFT_LLVM_ROOT /usr/lib/llvm-22 CACHE PATH "Where LLVM, Clang and lld 22 are installed")
set(WEFT_SANITIZE "" CACHE STRING "Sanitizers for the runtime and its tests, as in -fsanitize=")
include(cmake/Toolchain.cmake)

project(Weft VERSION 0.1.0 LANGUAGES C CXX)
include(cmake/Options.cmake)
include(CTest)

add_library(weft-headers INTERFACE)
target_include_directories(weft-headers INTERFACE include)

# In layer order: each folder links only to those above it. See doc/architecture.md.
add_subdirectory(lib/support)
add_subdirectory(lib/binary)
add_subdirectory(lib/devices)
add_subdirectory(lib/CL)
add_subdirectory(lib/kernel)
add_subdirectory(lib/compiler)
add_subdirectory(lib/tensor)
add_subdirectory(tools)
add_subdirectory(examples)
include(cmake/Install.cmake)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
