# Defaults that must be chosen before project(). Clang is a dependency anyway, so it also builds Weft unless the user
# names another compiler. Package builds ignore CXX, which scikit-build-core sets to the compiler that built Python.
if(NOT CMAKE_CXX_COMPILER AND (WEFT_PACKAGE OR NOT DEFINED ENV{CXX}))
  set(CMAKE_C_COMPILER ${WEFT_LLVM_ROOT}/bin/clang)
  set(CMAKE_CXX_COMPILER ${WEFT_LLVM_ROOT}/bin/clang++)
endif()
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
find_program(WEFT_CCACHE ccache)
if(WEFT_CCACHE)
  # Without this, ccache passes over every file that uses a precompiled header.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros ${WEFT_CCACHE})
endif()
